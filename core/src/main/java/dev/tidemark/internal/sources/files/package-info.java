/** Recognises each file that {@code report} is given, and hands it to its reader. */
@NullMarked
package dev.tidemark.internal.sources.files;

import org.jspecify.annotations.NullMarked;
