package dev.tidemark.internal.tracker;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.tracker.StateLayout.FRAMES;
import static dev.tidemark.internal.tracker.StateLayout.MODULES;
import static dev.tidemark.internal.tracker.StateLayout.NAMES;
import static dev.tidemark.internal.tracker.StateLayout.SITES;

import dev.tidemark.internal.base.Demangler;
import dev.tidemark.internal.base.Sizes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Reads the sampled stacks of a state. */
final class SiteParser {
    private static final int SAVED_AT = 8;
    private static final int LIVE = 16;
    private static final int SAVED = 40;
    private static final int SINCE = 64;
    private static final int UNTIL = 68;
    private static final int OWNER = 72;
    private static final int KIND = 73;
    private static final int DEPTH = 74;
    private static final int FIRST_FRAME = 76;
    private static final int MAX_DEPTH = 90;
    private static final int TICK_MILLIS = 100;
    private static final int MAX_NAME = 512;

    private static final Pattern HIDDEN_CLASS = Pattern.compile("(?<=\\$Lambda)(\\$\\d+)?([./+](0x[0-9a-f]+|\\d+))?;");

    private final StateBytes bytes;
    private final long totalPeak;
    private final Map<Integer, List<Integer>> byOwnerAndKind = new HashMap<>();
    private final Map<Integer, Frame> frames = new HashMap<>();
    private final Map<Integer, Frame.Module> modules = new HashMap<>();

    SiteParser(StateBytes bytes, long totalPeak) {
        this.bytes = bytes;
        this.totalPeak = totalPeak;
        for (int row = 0; row < SITES.rows(); row++) {
            int at = SITES.at(row);
            if ((bytes.figure(at + LIVE) > 0 || bytes.figure(peakView(at)) > 0) && whole(at)) {
                byOwnerAndKind
                        .computeIfAbsent(bytes.u16(at + OWNER), key -> new ArrayList<>())
                        .add(at);
            }
        }
    }

    /** This is false for a row that was being rewritten. */
    private boolean whole(int at) {
        int depth = bytes.u16(at + DEPTH);
        long hash = mix(mix(0xcbf29ce484222325L, bytes.u8(at + OWNER)), bytes.u8(at + KIND));
        for (int i = 0; i < Math.min(depth, MAX_DEPTH); i++) {
            hash = mix(hash, bytes.u16(at + FIRST_FRAME + 2 * i));
        }
        return depth <= MAX_DEPTH && hash == bytes.word(at);
    }

    private static long mix(long hash, int value) {
        return (hash ^ value) * 0x100000001b3L;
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
                        stack(at)));
            }
        }
        return sites;
    }

    private Calibration.Estimate estimate(int at) {
        return new Calibration.Estimate(bytes.figure(at), Math.max(0, (double) bytes.word(at + 8)) * KIB * KIB);
    }

    private List<Frame> stack(int at) {
        return IntStream.range(0, bytes.u16(at + DEPTH))
                .mapToObj(i -> frames.computeIfAbsent(bytes.u16(at + FIRST_FRAME + 2 * i) % FRAMES.rows(), this::frame))
                .toList();
    }

    private Frame frame(int index) {
        long key = bytes.word(FRAMES.at(index));
        long place = bytes.u32(FRAMES.at(index) + 8);
        String name = place >= NAMES.rows()
                ? ""
                : bytes.text(NAMES.at((int) place), (int) Math.min(MAX_NAME, NAMES.rows() - place));
        if (key < 0) {
            return new Frame.Java(javaName(name), (int) bytes.u32(FRAMES.at(index) + 12));
        }
        Frame.Module module = modules.computeIfAbsent((int) (key >> 48) % MODULES.rows(), this::module);
        return new Frame.Native(Demangler.name(name), module, key & ((1L << 48) - 1));
    }

    private Frame.Module module(int index) {
        int at = MODULES.at(index);
        return new Frame.Module(bytes.text(at + 32, 288), bytes.hex(at + 1, bytes.u8(at) % 32));
    }

    /**
     * Converts a name from {@code Lpkg/Class;method}. A lambda's class loses the address that makes its name unique.
     */
    static String javaName(String stored) {
        String name = HIDDEN_CLASS.matcher(stored).replaceFirst(";");
        return name.startsWith("L") ? name.substring(1).replace('/', '.').replace(';', '.') : name;
    }
}
