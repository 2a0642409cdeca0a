/** Gathers what tells how a process died, from the tracker and from its cgroup. */
@NullMarked
package dev.tidemark.internal.sources.ending;

import org.jspecify.annotations.NullMarked;
