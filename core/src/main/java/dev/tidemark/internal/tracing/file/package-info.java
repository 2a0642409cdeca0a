/** Reads the files of tracepoint records and of their definitions. */
@NullMarked
package dev.tidemark.internal.tracing.file;

import org.jspecify.annotations.NullMarked;
