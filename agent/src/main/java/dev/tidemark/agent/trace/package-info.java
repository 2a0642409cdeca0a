/**
 * The engine of the tracepoints. It is no API, though some of it has to be public.
 *
 * <p>A hit may come from inside any method of the JDK, with any lock held. So its path takes no monitor and never parks,
 * which could take another's permit; and until it has marked its thread as busy, it calls nothing that can be traced.
 */
@NullMarked
package dev.tidemark.agent.trace;

import org.jspecify.annotations.NullMarked;
