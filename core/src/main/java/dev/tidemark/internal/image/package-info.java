/** A process's memory as bytes: its mappings, which pages are resident, and safe reads of them. */
@NullMarked
package dev.tidemark.internal.image;

import org.jspecify.annotations.NullMarked;
