package dev.tidemark.internal.runtime;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a JVM's counters say of its heap and its collections at one moment.
 *
 * @param survived what is used outside eden. It has all older objects that are alive, and the garbage among them
 * @param old rises whenever the collector has looked at the whole heap, by one or by several
 * @param full the collections among those that stopped the program and left no garbage
 * @param pausedMillis for how long collections have stopped the program, if the counters tell
 */
public record HeapCounts(
        long used,
        long survived,
        long collections,
        long old,
        long full,
        @Nullable Long pausedMillis) {
    /**
     * HotSpot has up to three sets of counters, and each collector uses them in its own way.
     *
     * @param names those of the three sets, run together
     * @param runs how often each of the three has run
     */
    public static HeapCounts of(String names, long eden, long survived, List<Long> runs, long millis) {
        long all = runs.get(0) + runs.get(1) + runs.get(2);
        long used = eden + survived;
        return switch (String.valueOf(collector(names))) {
            case "Serial", "Parallel" -> new HeapCounts(used, survived, all, runs.get(1), runs.get(1), millis);
            case "G1" -> new HeapCounts(used, survived, all, runs.get(1) + runs.get(2), runs.get(1), millis);
            case "CMS" -> new HeapCounts(used, survived, all, runs.get(1), 0, millis);
            case "ZGC" -> new HeapCounts(used, survived, all, runs.get(2), 0, null);
            // Shenandoah's time includes what it does while the program runs.
            default -> new HeapCounts(used, survived, all, all, 0, null);
        };
    }

    public static @Nullable String collector(String names) {
        if (names.startsWith("G1")) {
            return "G1";
        } else if (names.startsWith("PS") || names.startsWith("Parallel")) {
            return "Parallel";
        } else if (names.contains("CMS")) {
            return "CMS";
        } else if (names.startsWith("Copy") || names.startsWith("Serial")) {
            return "Serial";
        } else if (names.startsWith("Shenandoah")) {
            return "Shenandoah";
        }
        return names.startsWith("Z") ? "ZGC" : null;
    }
}
