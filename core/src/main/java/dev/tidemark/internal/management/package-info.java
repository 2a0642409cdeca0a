/** The logic of the management interface: cycles, crossings and secrets. */
@NullMarked
package dev.tidemark.internal.management;

import org.jspecify.annotations.NullMarked;
