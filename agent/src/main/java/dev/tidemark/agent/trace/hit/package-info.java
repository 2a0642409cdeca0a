/** Holds the tracepoints, and takes each hit to its destinations and its triggers. */
@NullMarked
package dev.tidemark.agent.trace.hit;

import org.jspecify.annotations.NullMarked;
