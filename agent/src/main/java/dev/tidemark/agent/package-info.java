/** Tidemark inside a program: {@link dev.tidemark.agent.TidemarkEvents} and {@link dev.tidemark.agent.MemoryCategory}. Its other packages are internal. */
@NullMarked
package dev.tidemark.agent;

import org.jspecify.annotations.NullMarked;
