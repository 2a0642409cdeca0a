/** The entry point of the command, and the steps of the build that run it. */
@NullMarked
package dev.tidemark.cli;

import org.jspecify.annotations.NullMarked;
