/** The last stage of a diagnosis, which puts judgements into words. Nothing reads these words again. */
@NullMarked
package dev.tidemark.internal.diagnosis.wording;

import org.jspecify.annotations.NullMarked;
