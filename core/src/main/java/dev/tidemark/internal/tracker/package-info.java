/** Reads the state that the native tracker keeps, and holds the records that it gives. */
@NullMarked
package dev.tidemark.internal.tracker;

import org.jspecify.annotations.NullMarked;
