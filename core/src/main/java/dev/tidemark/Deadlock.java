package dev.tidemark;

import java.util.List;

/**
 * Threads that wait for one another for ever.
 *
 * @param cycle each waits for a lock that the next one holds, and the last for one of the first
 * @param behind threads outside the cycle that are stuck on it
 */
public record Deadlock(List<VmThread> cycle, List<VmThread> behind) {
    public Deadlock {
        cycle = List.copyOf(cycle);
        behind = List.copyOf(behind);
    }
}
