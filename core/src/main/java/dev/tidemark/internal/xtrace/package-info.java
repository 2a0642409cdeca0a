/** The options of {@code -Xtrace}: their syntax, and what they switch on. The agent and the command share it. */
@NullMarked
package dev.tidemark.internal.xtrace;

import org.jspecify.annotations.NullMarked;
