package dev.tidemark.internal.tracker;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.tracker.StateLayout.SITES;

import dev.tidemark.internal.base.Sizes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the sampled stacks of a state. */
final class SiteParser {
    private static final int SAVED_AT = 8;
    private static final int LIVE = 16;
    private static final int SAVED = 40;
    private static final int SINCE = 64;
    private static final int UNTIL = 68;
    private static final int OWNER = 72;
    private static final int TICK_MILLIS = 100;

    private final StateBytes bytes;
    private final long totalPeak;
    private final Map<Integer, List<Integer>> byOwnerAndKind = new HashMap<>();
    private final StackParser stacks;

    SiteParser(StateBytes bytes, long totalPeak) {
        this.bytes = bytes;
        this.stacks = new StackParser(bytes);
        this.totalPeak = totalPeak;
        for (int row = 0; row < SITES.rows(); row++) {
            int at = SITES.at(row);
            if ((bytes.figure(at + LIVE) > 0 || bytes.figure(peakView(at)) > 0) && stacks.isWhole(at)) {
                byOwnerAndKind
                        .computeIfAbsent(bytes.u16(at + OWNER), key -> new ArrayList<>())
                        .add(at);
            }
        }
    }

    private int peakView(int at) {
        return at + (bytes.word(at + SAVED_AT) == totalPeak ? SAVED : LIVE);
    }

    /** One owner's sites of one kind, fitted to its exact figures. */
    List<Site> of(int owner, boolean mapped, long live, long atPeak) {
        List<Integer> rows = byOwnerAndKind.getOrDefault(owner | (mapped ? 1 << 8 : 0), List.of());
        long[] now =
                Calibration.fit(rows.stream().map(at -> estimate(at + LIVE)).toList(), live);
        long[] then =
                Calibration.fit(rows.stream().map(at -> estimate(peakView(at))).toList(), atPeak);
        List<Site> sites = new ArrayList<>();
        for (int i = 0; i < rows.size(); i++) {
            int at = rows.get(i);
            if (now[i] > 0 || then[i] > 0) {
                long blocks = Sizes.share(bytes.figure(at + LIVE + 16), now[i], bytes.figure(at + LIVE));
                sites.add(new Site(
                        bytes.ownerName(owner),
                        mapped,
                        now[i],
                        blocks,
                        then[i],
                        TICK_MILLIS * bytes.u32(at + SINCE),
                        TICK_MILLIS * bytes.u32(at + UNTIL),
                        stacks.stack(at)));
            }
        }
        return sites;
    }

    private Calibration.Estimate estimate(int at) {
        return new Calibration.Estimate(bytes.figure(at), Math.max(0, (double) bytes.word(at + 8)) * KIB * KIB);
    }
}
