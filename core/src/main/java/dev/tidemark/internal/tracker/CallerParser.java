package dev.tidemark.internal.tracker;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the stacks of a state that have taken pooled buffers, mapped files or started processes. */
final class CallerParser {
    private static final int LIVE = 16;
    private static final int SAMPLES = 32;
    private static final int KIND = 73;
    private static final int FIRST_KIND = 3;
    private static final List<Caller.Taken> KINDS =
            List.of(Caller.Taken.BUFFERS, Caller.Taken.FILES, Caller.Taken.PROCESSES);
    private static final String OWN_FRAMES = "dev.tidemark.agent.buffers.";

    private CallerParser() {}

    static List<Caller> parse(StateBytes bytes) {
        Map<Integer, List<Long>> keys = new HashMap<>();
        for (int row = 0; row < Math.min(StateLayout.RANGES.rows(), bytes.figure(StateLayout.RANGE_COUNT)); row++) {
            int at = StateLayout.RANGES.at(row);
            if (bytes.u8(at + 23) != 0) {
                keys.computeIfAbsent(bytes.u16(at + 16) - 1, site -> new ArrayList<>())
                        .add(bytes.figure(at));
            }
        }
        for (int row = 0; row < StateLayout.CHILDREN.rows(); row++) {
            int at = StateLayout.CHILDREN.at(row);
            keys.computeIfAbsent(bytes.u16(at + 4) - 1, site -> new ArrayList<>())
                    .add(bytes.u32(at));
        }
        StackParser stacks = new StackParser(bytes);
        List<Caller> callers = new ArrayList<>();
        for (int row = 0; row < StateLayout.SITES.rows(); row++) {
            int at = StateLayout.SITES.at(row);
            int kind = bytes.u8(at + KIND) - FIRST_KIND;
            if (kind >= 0 && kind < KINDS.size() && bytes.figure(at + LIVE) > 0 && stacks.isWhole(at)) {
                callers.add(new Caller(
                        KINDS.get(kind),
                        row,
                        "",
                        bytes.figure(at + LIVE),
                        bytes.figure(at + SAMPLES),
                        stacks.stack(at).stream()
                                .filter(frame -> !frame.name().startsWith(OWN_FRAMES))
                                .toList(),
                        keys.getOrDefault(row, List.of())));
            }
        }
        return callers;
    }
}
