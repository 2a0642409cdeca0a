/** What every reader of a HotSpot JVM starts from: the tables that it exports, its flags and its threads. */
@NullMarked
package dev.tidemark.internal.runtime.hotspot.structs;

import org.jspecify.annotations.NullMarked;
