/** Parses the options of {@code -Xtrace}, and works out what they select. */
@NullMarked
package dev.tidemark.internal.tracing.options;

import org.jspecify.annotations.NullMarked;
