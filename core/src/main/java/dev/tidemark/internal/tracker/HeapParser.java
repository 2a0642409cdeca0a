package dev.tidemark.internal.tracker;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.tracker.StateLayout.HEAP_SAMPLES;
import static dev.tidemark.internal.tracker.StateLayout.HEAP_TICKS;

import dev.tidemark.internal.runtime.HeapCounts;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads the tables of a state that are about the Java heap. */
final class HeapParser {
    private static final int TICK_MILLIS = 100;
    /** JNI marks a weak reference in its lowest bits. */
    private static final long TAG = 3;

    private HeapParser() {}

    static TrackedHeap parse(StateBytes bytes) {
        long code = bytes.figure(StateLayout.HEAP_SAMPLING);
        TrackedHeap.Sampling[] known = TrackedHeap.Sampling.values();
        // An older file has frames' names in the place of these tables.
        return code == 0 || code >= known.length
                ? TrackedHeap.NONE
                : new TrackedHeap(known[(int) code], timeline(bytes), samples(bytes));
    }

    /** The rings overlap, and a tick that was being written has no time. */
    private static List<TrackedHeap.Counted> timeline(StateBytes bytes) {
        String collectors = bytes.text(StateLayout.COLLECTORS, StateLayout.COLLECTORS_SIZE);
        Map<Long, TrackedHeap.Counted> byTime = new TreeMap<>();
        for (int row = 0; row < HEAP_TICKS.rows(); row++) {
            int at = HEAP_TICKS.at(row);
            long time = bytes.figure(at);
            if (time > 0 && time <= bytes.figure(StateLayout.ELAPSED) + 10 * TICK_MILLIS) {
                List<Long> runs = List.of(bytes.u32(at + 16), bytes.u32(at + 20), bytes.u32(at + 24));
                byTime.put(
                        time,
                        new TrackedHeap.Counted(
                                time,
                                HeapCounts.of(
                                        collectors,
                                        KIB * bytes.u32(at + 8),
                                        KIB * bytes.u32(at + 12),
                                        runs,
                                        bytes.u32(at + 28))));
            }
        }
        return List.copyOf(byTime.values());
    }

    private static List<TrackedHeap.Sample> samples(StateBytes bytes) {
        StackParser parser = new StackParser(bytes);
        Map<Integer, List<Frame>> stacks = new HashMap<>();
        List<TrackedHeap.Sample> samples = new ArrayList<>();
        for (int row = 0; row < HEAP_SAMPLES.rows(); row++) {
            int at = HEAP_SAMPLES.at(row);
            int site = StateLayout.SITES.at(bytes.u16(at + 20) % StateLayout.SITES.rows());
            // The site's row may have been given to another stack since.
            if (bytes.figure(at + 8) > 0 && bytes.u8(site) == bytes.u8(at + 22) && parser.isWhole(site)) {
                samples.add(new TrackedHeap.Sample(
                        bytes.word(at) & ~TAG,
                        bytes.figure(at + 8),
                        TICK_MILLIS * bytes.u32(at + 16),
                        bytes.u8(at + 23) != 0,
                        stacks.computeIfAbsent(site, parser::stack)));
            }
        }
        return samples;
    }
}
