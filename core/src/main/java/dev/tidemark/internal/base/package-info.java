/** Small things that every other package uses: sizes, names, deadlines and failures. */
@NullMarked
package dev.tidemark.internal.base;

import org.jspecify.annotations.NullMarked;
