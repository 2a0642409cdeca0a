/** Samples a running process into a recording. */
@NullMarked
package dev.tidemark.internal.recording;

import org.jspecify.annotations.NullMarked;
