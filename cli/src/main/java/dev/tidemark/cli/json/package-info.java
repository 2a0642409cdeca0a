/** Writes answers as JSON, and reads back those that were saved. */
@NullMarked
package dev.tidemark.cli.json;

import org.jspecify.annotations.NullMarked;
