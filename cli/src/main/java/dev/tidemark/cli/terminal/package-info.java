/** What redraws itself on a terminal: the screen of {@code top} and lines of progress. */
@NullMarked
package dev.tidemark.cli.terminal;

import org.jspecify.annotations.NullMarked;
