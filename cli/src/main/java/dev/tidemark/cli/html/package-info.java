/** Writes answers as a page, or as a profile for another viewer. */
@NullMarked
package dev.tidemark.cli.html;

import org.jspecify.annotations.NullMarked;
