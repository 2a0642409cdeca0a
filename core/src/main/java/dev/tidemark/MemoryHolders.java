package dev.tidemark;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who holds a JVM's heap and native memory, as {@code tidemark holders} gives it. It has names and sizes, and never a value.
 *
 * @param liveHeap the bytes of the reachable objects
 * @param malloc the usable bytes of malloc's blocks, or null if they could not be listed
 * @param doubt in words, why the figures are estimated; null if they are measured
 * @param covered the share of the memory, from 0 to 1, that the holders are known to cover
 * @param holders the largest first
 * @param classes those of the reachable objects, the largest first
 */
public record MemoryHolders(
        long liveHeap,
        @Nullable Long malloc,
        @Nullable String doubt,
        double covered,
        List<Holder> holders,
        List<ClassTotal> classes,
        List<MemoryLedger.Finding> findings) {
    public MemoryHolders {
        holders = List.copyOf(holders);
        classes = List.copyOf(classes);
        findings = List.copyOf(findings);
    }

    /**
     * A place where memory piles up. Each byte is in one holder only.
     *
     * @param state as in the JSON: {@code reachable}, {@code awaiting-gc}, {@code native} or {@code orphaned}
     * @param path from the root to the pile. A field reads {@code pkg.Class.field}
     * @param type what the pile is full of, and {@code count} how many of those it has
     * @param malloc the usable bytes of its blocks, resident or not
     * @param mapped the resident bytes of its mappings
     */
    public record Holder(
            String state, List<String> path, String type, long count, long heap, long malloc, long mapped) {
        public Holder {
            path = List.copyOf(path);
        }
    }

    /** The reachable objects of one class, without what they refer to. */
    public record ClassTotal(String name, long count, long bytes) {}
}
