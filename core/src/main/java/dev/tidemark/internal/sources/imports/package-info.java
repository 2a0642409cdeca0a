/** Reads the text that other tools write about a process's memory. */
@NullMarked
package dev.tidemark.internal.sources.imports;

import org.jspecify.annotations.NullMarked;
