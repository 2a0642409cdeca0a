/** What a JVM says of its own memory and threads, as plain records. */
@NullMarked
package dev.tidemark.internal.runtime;

import org.jspecify.annotations.NullMarked;
