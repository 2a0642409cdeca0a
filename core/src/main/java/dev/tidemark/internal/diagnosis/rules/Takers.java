package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.tracker.Caller;
import dev.tidemark.internal.tracker.Frame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The lines that took pooled buffers, mapped files, defined classes, or started threads or processes that are still there.
 *
 * @param lines the one that has the most first
 * @param culprit absent unless one line has nearly all
 */
public record Takers(
        Caller.Taken taken, List<Line> lines, @Nullable Line culprit) {
    public Takers {
        lines = List.copyOf(lines);
    }

    /**
     * One line of the user's code.
     *
     * @param amount its bytes of buffers or of the JVM's malloc, or its number of mappings or of processes
     * @param dropped the bytes of its buffers that nothing reaches any more
     * @param holder what has most of its buffers, if a walk has shown that
     * @param entry for buffers, the library that the line took them through
     */
    public record Line(
            Frame.Java line,
            List<Frame> frames,
            long amount,
            long dropped,
            @Nullable Holder holder,
            @Nullable Entry entry) {
        public Line {
            frames = List.copyOf(frames);
        }

        Line undropped() {
            return new Line(line, frames, amount, 0, null, entry);
        }

        public boolean isDropped() {
            return 2 * dropped > amount;
        }
    }
}
