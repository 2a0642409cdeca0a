/** Writes recordings in the format of JDK Flight Recorder, and reads anyone's. */
@NullMarked
package dev.tidemark.internal.jfr;

import org.jspecify.annotations.NullMarked;
