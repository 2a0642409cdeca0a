/** Finds a live process, opens it, and loads our agents into it. */
@NullMarked
package dev.tidemark.internal.process;

import org.jspecify.annotations.NullMarked;
