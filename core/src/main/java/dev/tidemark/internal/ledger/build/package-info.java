/** The one sequence of claims and adjustments that makes a ledger, for a live process and for a saved one. */
@NullMarked
package dev.tidemark.internal.ledger.build;

import org.jspecify.annotations.NullMarked;
