/** Takes the samples that {@code tidemark top} shows. */
@NullMarked
package dev.tidemark.internal.top;

import org.jspecify.annotations.NullMarked;
