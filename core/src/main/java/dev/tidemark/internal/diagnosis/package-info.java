/** Turns evidence into findings. */
@NullMarked
package dev.tidemark.internal.diagnosis;

import org.jspecify.annotations.NullMarked;
