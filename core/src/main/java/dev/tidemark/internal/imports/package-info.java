/** Reads the text of other tools, as people have saved or pasted it. */
@NullMarked
package dev.tidemark.internal.imports;

import org.jspecify.annotations.NullMarked;
