/** Reads a core of the kernel's or of {@code gcore}'s as the image of a process. */
@NullMarked
package dev.tidemark.internal.coredump;

import org.jspecify.annotations.NullMarked;
