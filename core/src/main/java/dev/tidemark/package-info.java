/**
 * Tidemark's library. Start at {@link dev.tidemark.Jvm}.
 *
 * <p>This package is the whole API. Sizes are bytes, CPU is in cores, and a figure that is not known is null, never 0.
 * Later releases may add constants to its enums, methods to its interfaces and components to its records, so read the
 * records through their accessors, and leave making them to Tidemark.
 */
@NullMarked
package dev.tidemark;

import org.jspecify.annotations.NullMarked;
