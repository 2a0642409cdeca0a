/** A client for a JVM's platform MBeans. */
@NullMarked
package dev.tidemark.internal.runtime.jmx;

import org.jspecify.annotations.NullMarked;
