/** Reads what the kernel says of a process and of its cgroup. */
@NullMarked
package dev.tidemark.internal.linux;

import org.jspecify.annotations.NullMarked;
