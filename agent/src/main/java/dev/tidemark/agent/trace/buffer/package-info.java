/** Keeps the state of each traced thread, the buffers that it writes, and their files. */
@NullMarked
package dev.tidemark.agent.trace.buffer;

import org.jspecify.annotations.NullMarked;
