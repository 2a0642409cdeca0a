/** Measures what Native Memory Tracking costs a program. */
@NullMarked
package dev.tidemark.internal.nmtcost;

import org.jspecify.annotations.NullMarked;
