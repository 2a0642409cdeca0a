/** The file of tracepoint records, which the agent writes and {@code trace format} reads. */
@NullMarked
package dev.tidemark.internal.tracefile;

import org.jspecify.annotations.NullMarked;
