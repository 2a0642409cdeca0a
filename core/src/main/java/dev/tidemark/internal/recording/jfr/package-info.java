/** Writes and reads JFR files. */
@NullMarked
package dev.tidemark.internal.recording.jfr;

import org.jspecify.annotations.NullMarked;
