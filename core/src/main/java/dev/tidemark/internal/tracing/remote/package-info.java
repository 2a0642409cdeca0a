/** Gives trace options to the agent in a running JVM. */
@NullMarked
package dev.tidemark.internal.tracing.remote;

import org.jspecify.annotations.NullMarked;
