/** Reads the native tracker's state, from a running process or from the file that a dead one left. */
@NullMarked
package dev.tidemark.internal.tracker;

import org.jspecify.annotations.NullMarked;
