/** Generates the bytecode that fires tracepoints, in traced methods and behind an application's interfaces. */
@NullMarked
package dev.tidemark.agent.trace.weave;

import org.jspecify.annotations.NullMarked;
