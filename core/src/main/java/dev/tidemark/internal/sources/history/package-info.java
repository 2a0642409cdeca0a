/** The one form that {@code report} gives to every kind of file, and the merging of several. */
@NullMarked
package dev.tidemark.internal.sources.history;

import org.jspecify.annotations.NullMarked;
