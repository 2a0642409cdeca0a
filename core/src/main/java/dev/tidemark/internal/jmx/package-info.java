/** A JVM's platform MXBeans, in this process or through its local agent. */
@NullMarked
package dev.tidemark.internal.jmx;

import org.jspecify.annotations.NullMarked;
