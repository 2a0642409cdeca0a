package dev.tidemark.cli.text;

import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.tracker.Frame;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** A stack as lines: the user's own frames first, and then how the memory was reached from there. */
public final class StackText {
    private static final int CALLERS = 5;
    private static final int CALLED = 3;
    private static final int NATIVE = 3;

    private StackText() {}

    /** The user's frame and those that led to it, or the whole stack, leaf first, if there is no such frame or {@code all} is asked for. */
    public static List<String> callers(Finding finding, boolean all) {
        List<Frame> frames = finding.frames();
        int line = lineIndex(finding, all);
        return all
                ? frames.stream().map(Frame::text).toList()
                : first(named(frames.subList(Math.max(0, line), frames.size())), line < 0 ? CALLERS + NATIVE : CALLERS);
    }

    /** What the user's frame calls, in the order of the calls, down to the allocation. */
    public static List<String> called(Finding finding, boolean all) {
        List<Frame> frames = new ArrayList<>(finding.frames().subList(0, Math.max(0, lineIndex(finding, all))));
        Collections.reverse(frames);
        List<String> names = named(frames);
        if (names.size() <= CALLED + NATIVE + 1) {
            return names;
        }
        List<String> lines = new ArrayList<>(names.subList(0, CALLED));
        lines.add("... " + (names.size() - CALLED - NATIVE) + " more");
        lines.addAll(names.subList(names.size() - NATIVE, names.size()));
        return lines;
    }

    private static int lineIndex(Finding finding, boolean all) {
        return all || finding.line() == null ? -1 : finding.frames().indexOf(finding.line());
    }

    /** A bare address tells a reader nothing, unless no frame has a name. */
    private static List<String> named(List<Frame> frames) {
        boolean anyName = frames.stream().anyMatch(frame -> !frame.name().isEmpty());
        return frames.stream()
                .filter(frame -> !anyName
                        || (!frame.name().isEmpty()
                                && !frame.name().contains("$$Lambda")
                                && !frame.name().startsWith("java.lang.invoke.")))
                .map(Frame::text)
                .toList();
    }

    private static List<String> first(List<String> names, int most) {
        return names.size() <= most + 1
                ? names
                : Stream.concat(names.stream().limit(most), Stream.of("... " + (names.size() - most) + " more"))
                        .toList();
    }
}
