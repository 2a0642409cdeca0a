/** Plays a malloc trace against several allocators, and compares them. */
@NullMarked
package dev.tidemark.internal.replay;

import org.jspecify.annotations.NullMarked;
