package dev.tidemark.cli.text;

import dev.tidemark.internal.tracker.Frame;
import java.util.ArrayList;
import java.util.List;

/** A stack as lines, leaf first. */
final class StackText {
    private static final int FIRST_NATIVE = 3;
    private static final int JAVA = 8;

    private StackText() {}

    /** Without {@code all}: where the allocation happened, where Java entered native code, and the nearest Java frames. */
    static List<String> lines(List<Frame> frames, boolean all) {
        int natives =
                (int) frames.stream().takeWhile(Frame.Native.class::isInstance).count();
        List<String> lines = new ArrayList<>();
        int skipped = 0;
        for (int i = 0; i < frames.size(); i++) {
            boolean shown = all
                    || i < FIRST_NATIVE
                    || (natives == frames.size() ? i < JAVA : i >= natives - 1 && i < natives + JAVA);
            if (shown && skipped > 0) {
                lines.add(skipped == 1 ? frames.get(i - 1).text() : "... " + skipped + " more");
            }
            skipped = shown ? 0 : skipped + 1;
            if (shown) {
                lines.add(frames.get(i).text());
            }
        }
        if (skipped > 0) {
            lines.add(skipped == 1 ? frames.get(frames.size() - 1).text() : "... " + skipped + " more");
        }
        return lines;
    }
}
