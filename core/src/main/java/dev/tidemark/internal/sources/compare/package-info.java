/** Sets two runs side by side. */
@NullMarked
package dev.tidemark.internal.sources.compare;

import org.jspecify.annotations.NullMarked;
