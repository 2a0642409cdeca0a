/** Divides a process's resident memory among rows that add up to its RSS. */
@NullMarked
package dev.tidemark.internal.ledger;

import org.jspecify.annotations.NullMarked;
