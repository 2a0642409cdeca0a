/** Compiles a malloc trace into sums and into a plan for the player. */
@NullMarked
package dev.tidemark.internal.replay.plan;

import org.jspecify.annotations.NullMarked;
