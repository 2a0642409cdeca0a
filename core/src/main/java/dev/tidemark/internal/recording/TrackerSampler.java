package dev.tidemark.internal.recording;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.recording.jfr.RecordingWriter;
import dev.tidemark.internal.sources.ending.TrackedEnd;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.sources.state.StateLook;
import dev.tidemark.internal.tracker.Ending;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Symbols;
import dev.tidemark.internal.tracker.TrackedHeap;
import dev.tidemark.internal.tracker.Tracking;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Writes the tracker's owners, and now and then its stacks and findings. With no tracker in the process it does nothing. */
final class TrackerSampler implements Closeable {
    private static final long TICK = 1_000;
    private static final int REST = 300;
    private static final long LEAST_STACKS_REST = 2_000;

    /** Stacks are most of what can be written, so they get this many bytes a second, and can save up. */
    private static final long STACK_BYTES = 500;

    private static final long MOST_SAVED = 512 * KIB;

    private final Supplier<Optional<StateFile>> opener;
    private final RecordingContext context;
    private final Symbols symbols;
    private volatile @Nullable StateFile state;
    private volatile boolean lost;
    private long nextOwners;
    private long cost;
    private long lastStacks = -LEAST_STACKS_REST;
    private long saved = MOST_SAVED;
    private long heldThen = -MIB;
    private long peakThen;

    TrackerSampler(Proc process, Supplier<Optional<StateFile>> opener, RecordingContext context) {
        this.opener = opener;
        this.context = context;
        this.symbols = new Symbols(process);
    }

    /** A lease lasts only while the state is open just once, so a look has to use this one. */
    synchronized <T> T withState(Function<@Nullable StateFile, T> use) {
        return use.apply(state());
    }

    private @Nullable StateFile state() {
        if (state == null) {
            state = opener.get().orElse(null);
        }
        return lost ? null : state;
    }

    /** The state if it is open already. This does not wait for a look, which may be waiting for the JVM. */
    @Nullable
    StateFile opened() {
        return lost ? null : state;
    }

    /** The heap's samples, and for how long the tracker has run. */
    record HeapReading(TrackedHeap heap, Duration tracked) {}

    synchronized Optional<HeapReading> heap() {
        Tracking tracking = read();
        StateFile open = state;
        return tracking == null || open == null
                ? Optional.empty()
                : Optional.of(new HeapReading(open.heap(), tracking.run().elapsed()));
    }

    /** Null without a tracker, and from the moment that its state is damaged: the recording goes on without. */
    private @Nullable Tracking read() {
        try {
            StateFile open = state();
            return open == null ? null : open.read();
        } catch (Problem damaged) {
            lost = true;
            context.note("Owners and stacks end here: " + damaged.getMessage() + ".");
            return null;
        }
    }

    synchronized void sample() {
        long start = context.now();
        Tracking tracking = start < nextOwners ? null : read();
        StateFile open = state;
        if (open == null || tracking == null) {
            return;
        }
        long previous = cost;
        cost = context.now() - start;
        nextOwners = start + Math.max(TICK, Math.min(start / 10, REST * Math.min(cost, previous)));
        if (tracking.run().status() != Tracking.Status.RUNNING) {
            return;
        }
        context.writer().owners(start, tracking);
        long held = tracking.owners().stream().mapToLong(Owner::nativeBytes).sum();
        long least = Math.max(MIB, held / 100);
        long since = start - lastStacks;
        boolean moved = Math.abs(held - heldThen) >= least || tracking.total().peak() - peakThen >= least;
        long credit = Math.min(MOST_SAVED, saved + since * STACK_BYTES / 1000);
        if (credit > 0 && since >= (moved ? Math.min(60_000, Math.max(LEAST_STACKS_REST, start / 8)) : 600_000)) {
            saved = credit - stacks(start, open, tracking);
            lastStacks = start;
            heldThen = held;
            peakThen = tracking.total().peak();
        }
    }

    private int stacks(long readAt, StateFile open, Tracking tracking) {
        Tracking named = symbols.name(tracking);
        tracking.lossNotes().forEach(context::note);
        return context.writer()
                .stacks(
                        readAt,
                        RecordingWriter.largest(named.sites()),
                        Diagnosis.of(HistoryEvidence.of(Histories.of(new SavedState(
                                        named,
                                        open.timeline(),
                                        TrackedHeap.NONE,
                                        null,
                                        TrackedEnd.of(open, named),
                                        List.of()))))
                                .findings(),
                        named.run().elapsed());
    }

    synchronized Optional<Tracking.Status> status() {
        return Optional.ofNullable(read()).map(tracking -> tracking.run().status());
    }

    /** The state outlives the process, so this is exact to its last moment. Returns that state if the process is gone. */
    synchronized Optional<SavedState> finish(Ending ending) {
        long readAt = context.now();
        Tracking tracking = read();
        StateFile open = state;
        if (open == null || tracking == null) {
            return Optional.empty();
        }
        if (ending.how() == Ending.How.KILLED) {
            tracking = tracking.killed();
        }
        if (ending.how() != Ending.How.STOPPED && tracking.gauges().rss() > 0) {
            context.writer()
                    .rss(readAt, tracking.gauges().rss(), tracking.gauges().peakRss());
        }
        context.writer().owners(readAt, tracking);
        stacks(readAt, open, tracking);
        return ending.how() == Ending.How.STOPPED ? Optional.empty() : Optional.of(StateLook.of(open, tracking));
    }

    @Override
    public synchronized void close() throws IOException {
        try (StateFile open = state) {
            if (open != null) {
                open.release();
            }
        }
    }
}
