/** Reads the state file that the tracker leaves behind. */
@NullMarked
package dev.tidemark.internal.sources.state;

import org.jspecify.annotations.NullMarked;
