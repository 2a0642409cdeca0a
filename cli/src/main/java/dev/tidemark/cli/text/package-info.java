/** Writes answers as text. */
@NullMarked
package dev.tidemark.cli.text;

import org.jspecify.annotations.NullMarked;
