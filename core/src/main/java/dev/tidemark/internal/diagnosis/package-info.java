/** The one diagnosis, which is a pure function from evidence to a report. */
@NullMarked
package dev.tidemark.internal.diagnosis;

import org.jspecify.annotations.NullMarked;
