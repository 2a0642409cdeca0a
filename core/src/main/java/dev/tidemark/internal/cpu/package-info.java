/** Measures the CPU time and the allocation of a process and of its threads. */
@NullMarked
package dev.tidemark.internal.cpu;

import org.jspecify.annotations.NullMarked;
