/** Makes histories of what was seen, and one history of several. */
@NullMarked
package dev.tidemark.internal.history;

import org.jspecify.annotations.NullMarked;
