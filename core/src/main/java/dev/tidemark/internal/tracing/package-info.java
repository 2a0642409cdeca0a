/** The definitions of tracepoints, which the command and the agent share. */
@NullMarked
package dev.tidemark.internal.tracing;

import org.jspecify.annotations.NullMarked;
