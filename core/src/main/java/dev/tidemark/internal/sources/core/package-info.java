/** Looks at a core as at a running process. */
@NullMarked
package dev.tidemark.internal.sources.core;

import org.jspecify.annotations.NullMarked;
