/**
 * Puts trace options into force, and runs the thread that watches what has no event. Neither this package nor those
 * under it are API, though much of them has to be public.
 *
 * <p>A hit may come from inside any method of the JDK, with any lock held. So its path takes no monitor and never parks,
 * which could take another's permit; and until it has marked its thread as busy, it calls nothing that can be traced.
 */
@NullMarked
package dev.tidemark.agent.trace;

import org.jspecify.annotations.NullMarked;
