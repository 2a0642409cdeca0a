package dev.tidemark.agent.trace;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.agent.trace.hit.Tracepoint;
import dev.tidemark.agent.trace.hit.Tracepoints;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.sources.live.OutsideHeap;
import dev.tidemark.internal.tracing.BuiltIn;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Fires the tracepoints for peaks and thresholds of native memory, which is read again when the process's anonymous
 * memory has moved far enough.
 */
final class NativeWatch {
    private static final long STEP = 4 * MIB;

    /** It rests this many times as long as a reading took. */
    private static final int REST = 30;

    /** A heap that shrinks can hide growth, so it is read this often in any case. */
    private static final Duration STALE = Duration.ofSeconds(5);

    private final Tracepoint peaks = Tracepoints.of(BuiltIn.NATIVE_PEAK);
    private final Tracepoint thresholds = Tracepoints.of(BuiltIn.NATIVE_THRESHOLD);
    private final Set<Long> passed = new HashSet<>();
    private @Nullable OutsideHeap outside;
    private Deadline rested = Deadline.now();
    private List<Long> marks = List.of();
    private long anonymous;
    private long peak;
    private long last;
    private Deadline stale = Deadline.now();

    private long nextPeak() {
        return peak + Math.max(STEP, peak / 50);
    }

    /** Whether so much of a change, if it is all native, reaches a mark or takes one back. */
    private boolean couldMatter(long change, List<Long> wanted) {
        long most = last + change;
        return (peaks.isOn() && most >= nextPeak())
                || wanted.stream().anyMatch(mark -> passed.contains(mark) ? most < mark - mark / 10 : most >= mark);
    }

    void tick(Caller caller, List<Long> wanted) {
        if ((!peaks.isOn() && (wanted.isEmpty() || !thresholds.isOn())) || !rested.passed()) {
            return;
        }
        long now = OutsideHeap.anonymous();
        if (!couldMatter(now - anonymous, wanted) && wanted.equals(marks) && !stale.passed()) {
            return;
        }
        stale = Deadline.after(STALE);
        anonymous = now;
        marks = wanted;
        if (outside == null) {
            outside = new OutsideHeap();
        }
        long start = System.nanoTime();
        long bytes = outside.read();
        last = bytes;
        rested = Deadline.after(Duration.ofNanos(Math.min(2_000_000_000, REST * (System.nanoTime() - start))));
        if (bytes >= nextPeak()) {
            peak = bytes;
            peaks.hit(caller, bytes / MIB, OutsideHeap.rss() / MIB);
        }
        // A figure that hovers around its threshold passes it once.
        passed.removeIf(mark -> bytes < mark - mark / 10 || !wanted.contains(mark));
        wanted.stream()
                .filter(mark -> bytes >= mark && passed.add(mark))
                .forEach(mark -> thresholds.hit(caller, bytes, mark));
    }
}
