/** Takes one look at a running process's memory. */
@NullMarked
package dev.tidemark.internal.sources.live;

import org.jspecify.annotations.NullMarked;
