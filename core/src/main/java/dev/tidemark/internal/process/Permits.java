package dev.tidemark.internal.process;

/**
 * What a connection may do.
 *
 * @param jmx whether the local JMX agent may be started or used
 * @param secrets whether passwords and tokens are left as they are
 * @param force whether to go on where there seems to be no room
 */
public record Permits(Options look, boolean jmx, boolean secrets, boolean force) {}
