/** Tidemark inside a program: JFR events, named categories of memory, and tracepoints. Its other packages are internal. */
@NullMarked
package dev.tidemark.agent;

import org.jspecify.annotations.NullMarked;
