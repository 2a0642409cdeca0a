/** The arithmetic of CPU load. */
@NullMarked
package dev.tidemark.internal.cpu;

import org.jspecify.annotations.NullMarked;
