/** Identifies the accounts of the evidence, judges each, and gives every cause one judgement. Nothing here makes or reads a sentence. */
@NullMarked
package dev.tidemark.internal.diagnosis.rules;

import org.jspecify.annotations.NullMarked;
