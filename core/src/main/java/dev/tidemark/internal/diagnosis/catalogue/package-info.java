/** What is known of each library and API: how its memory is recognised, how that memory behaves, and what to do. */
@NullMarked
package dev.tidemark.internal.diagnosis.catalogue;

import org.jspecify.annotations.NullMarked;
