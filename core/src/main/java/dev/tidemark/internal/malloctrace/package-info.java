/** Reads the malloc trace that {@code trace.h} defines. */
@NullMarked
package dev.tidemark.internal.malloctrace;

import org.jspecify.annotations.NullMarked;
