/** Tracepoints as they are defined, and as they are read back. */
@NullMarked
package dev.tidemark.internal.model.trace;

import org.jspecify.annotations.NullMarked;
