/** Tries each way into a process, for {@code tidemark doctor}. */
@NullMarked
package dev.tidemark.internal.doctor;

import org.jspecify.annotations.NullMarked;
