/** Who holds a process's heap and native memory, as a walk of it found. It has names and sizes, and never a value. */
@NullMarked
package dev.tidemark.internal.holders;

import org.jspecify.annotations.NullMarked;
