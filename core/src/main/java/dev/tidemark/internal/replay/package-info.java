/** From a malloc trace to its sums and a plan for the player, and from the player's figures to advice. */
@NullMarked
package dev.tidemark.internal.replay;

import org.jspecify.annotations.NullMarked;
