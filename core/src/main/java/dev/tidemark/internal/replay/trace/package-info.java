/** Reads the file of a malloc trace. */
@NullMarked
package dev.tidemark.internal.replay.trace;

import org.jspecify.annotations.NullMarked;
