/** The JVM's management interface, for the library and for {@code tidemark vm}. */
@NullMarked
package dev.tidemark.internal.management;

import org.jspecify.annotations.NullMarked;
