package dev.tidemark.internal.tracker;

import static dev.tidemark.internal.tracker.StateLayout.FRAMES;
import static dev.tidemark.internal.tracker.StateLayout.MODULES;
import static dev.tidemark.internal.tracker.StateLayout.NAMES;

import dev.tidemark.internal.base.Demangler;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Reads the stack of a site in a state. */
final class StackParser {
    private static final int OWNER = 72;
    private static final int KIND = 73;
    private static final int DEPTH = 74;
    private static final int FIRST_FRAME = 76;
    private static final int MAX_DEPTH = 90;
    private static final int MAX_NAME = 512;
    private static final Pattern HIDDEN_CLASS = Pattern.compile("(?<=\\$Lambda)(\\$\\d+)?([./+](0x[0-9a-f]+|\\d+))?;");

    private final StateBytes bytes;
    private final Map<Integer, Frame> frames = new HashMap<>();
    private final Map<Integer, Frame.Module> modules = new HashMap<>();

    StackParser(StateBytes bytes) {
        this.bytes = bytes;
    }

    /** This is false for a row that was being rewritten. */
    boolean isWhole(int at) {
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

    List<Frame> stack(int at) {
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
