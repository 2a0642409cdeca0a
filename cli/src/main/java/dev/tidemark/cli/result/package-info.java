/** Short answers, each of which has its text and its JSON in one class. */
@NullMarked
package dev.tidemark.cli.result;

import org.jspecify.annotations.NullMarked;
