/** The commands and their options. */
@NullMarked
package dev.tidemark.cli.command;

import org.jspecify.annotations.NullMarked;
