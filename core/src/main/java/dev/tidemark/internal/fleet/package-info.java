/** Keeps reading many JVMs, for {@code tidemark serve}. */
@NullMarked
package dev.tidemark.internal.fleet;

import org.jspecify.annotations.NullMarked;
