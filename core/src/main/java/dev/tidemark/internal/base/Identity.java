package dev.tidemark.internal.base;

/**
 * Which process this is.
 *
 * @param name its main class or jar, or for another program its command
 * @param started its start in ticks since boot, which tells it from a later process with the same pid
 */
public record Identity(int pid, String name, long started) {}
