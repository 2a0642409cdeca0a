/** The one model of evidence that every source gives and the diagnosis reads, and the findings that come of it. */
@NullMarked
package dev.tidemark.internal.evidence;

import org.jspecify.annotations.NullMarked;
