package dev.tidemark.internal.recording;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.cpu.LoadMeter;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.Permits;
import dev.tidemark.internal.recording.jfr.RecordingWriter;
import dev.tidemark.internal.sources.ending.KillCounter;
import dev.tidemark.internal.sources.ending.ProcessEnd;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.tracker.Ending;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.vitals.Vitals;
import dev.tidemark.internal.vitals.VitalsMeter;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records a process. The counters are read on the calling thread, and whatever may take long or hang has a thread of its
 * own, so that no second is lost to it.
 */
public final class Recorder {
    public static final long LEAST_MAX_SIZE = RecordingWriter.LEAST_MAX_SIZE;

    private static final long TICK = 1_000;
    private static final long LONGEST_CHUNK = 5_000;
    private static final long LONGEST_THREAD_INTERVAL = 10_000;
    private static final int LAST_LOOK_SECONDS = 12;

    /**
     * What to record.
     *
     * @param state the tracker's state, once there is one; it is closed at the end
     * @param stop released to end the recording
     * @param exitStatus asked once the process is gone
     * @param outOfMemory a file that the JVM makes when it runs out of memory. It then waits for the file to go
     */
    public record RecordingPlan(
            Path file,
            @Nullable Long maxSize,
            @Nullable Duration duration,
            Permits permits,
            Supplier<Optional<StateFile>> state,
            CountDownLatch stop,
            Supplier<Optional<Integer>> exitStatus,
            @Nullable Path outOfMemory) {}

    private final Proc process;
    private final RecordingPlan plan;
    private final RecordingContext context;
    private final KillCounter kills;

    private Recorder(Proc process, RecordingPlan plan, RecordingContext context) {
        this.process = process;
        this.plan = plan;
        this.context = context;
        this.kills = new KillCounter(process, plan.permits().look().cgroup());
    }

    /** A failure to write ends it, and leaves the file with the chunks before. */
    public static Ending record(Proc process, RecordingPlan plan, Consumer<String> notes) throws IOException {
        try (RecordingContext context = new RecordingContext(process, plan, notes);
                TrackerSampler tracker = new TrackerSampler(process, plan.state(), context)) {
            return new Recorder(process, plan, context).record(tracker);
        }
    }

    private Ending record(TrackerSampler tracker) throws IOException {
        LedgerSampler ledgers = new LedgerSampler(process, plan.permits().look(), tracker, context);
        CompletableFuture<Void> looks = start("ledgers", ledgers);
        HeapSampler heap = new HeapSampler(process, plan, tracker, context);
        CompletableFuture<Void> walks = start("walks", heap);
        CompletableFuture<Void> nmt = start("nmt", new NmtSampler(process, plan.permits(), context));
        EndSigns counted;
        try (Connection connection = new Connection(process, plan.permits())) {
            try {
                count(
                        connection,
                        heap,
                        () -> Stream.of(looks, walks, nmt).anyMatch(CompletableFuture::isCompletedExceptionally));
            } finally {
                context.stop();
            }
            counted = gone() ? kills.afterDeath() : EndSigns.NONE;
            CompletableFuture.allOf(looks, walks, nmt)
                    .completeOnTimeout(null, LAST_LOOK_SECONDS, TimeUnit.SECONDS)
                    .join();
        }
        Ending ending = ending(tracker);
        heap.survivors();
        Optional<SavedState> state = tracker.finish(ending);
        state.ifPresent(ledgers::finish);
        ProcessEnd seen = state.map(SavedState::end).orElse(new ProcessEnd(ending, EndSigns.NONE, null));
        EndSigns signs = (heap.ranOutLately() ? EndSigns.ofUnknownError() : EndSigns.NONE)
                .with(seen.signs())
                .with(counted);
        context.writer()
                .end(new ProcessEnd(
                        ending.code() == null && seen.ending().code() != null ? seen.ending() : ending,
                        signs,
                        seen.container()));
        context.writer().flush();
        return ending;
    }

    private static CompletableFuture<Void> start(String name, Runnable sampler) {
        return CompletableFuture.runAsync(sampler, task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            thread.start();
        });
    }

    /** Chunks and the threads' intervals start short, so that a brief recording has some. */
    private void count(Connection connection, HeapSampler heap, BooleanSupplier helperFailed) throws IOException {
        long end = plan.duration() == null ? Long.MAX_VALUE : plan.duration().toMillis();
        try {
            VitalsMeter vitals = new VitalsMeter(connection);
            vitals(connection, vitals, heap);
            context.writer().flush();
            LoadMeter load = LoadMeter.ofProcess(connection);
            LoadMeter threads = new LoadMeter(connection);
            long lastChunk = 0;
            long lastThreads = context.now();
            for (boolean more = true; more; ) {
                long next = Math.min(end, (context.now() + TICK / 4) / TICK * TICK + TICK);
                more = !stopped(next - context.now()) && next < end && !helperFailed.getAsBoolean();
                long now = context.now();
                vitals(connection, vitals, heap);
                context.writer().cpu(load.read());
                if (!more || now - lastThreads >= Math.min(LONGEST_THREAD_INTERVAL, now / 4) - TICK / 2) {
                    context.writer().threads(threads.read());
                    lastThreads = now;
                }
                // Here JMX is off unless it is asked for.
                connection
                        .notes()
                        .forEach(note -> context.note(note.replace(
                                "which was ruled out; leave out --no-jmx",
                                "which starts an agent in the JVM; add --jmx")));
                if (more && (context.takeUrgency() || now - lastChunk >= Math.min(LONGEST_CHUNK, now / 4) - TICK / 2)) {
                    context.writer().flush();
                    lastChunk = now;
                }
            }
        } catch (Problem problem) {
            if (!gone()) {
                throw problem;
            }
        }
    }

    private void vitals(Connection connection, VitalsMeter meter, HeapSampler heap) {
        Vitals vitals = meter.read();
        kills.read();
        Optional.ofNullable(vitals.heap()).map(Vitals.Heap::counts).ifPresent(heap::note);
        connection
                .findControl()
                .ifPresent(control -> context.writer().jvm(Histories.jvm(control.version(), control.collector())));
        context.writer()
                .vitals(vitals, process.stat().orElseThrow(process::ended).threads(), meter.cgroup());
    }

    private boolean stopped(long millis) {
        try {
            return plan.stop().await(millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException interrupted) {
            return true;
        }
    }

    /** A dying process gives up its memory first. */
    private boolean gone() {
        return !process.alive() || process.status().number("VmRSS") == null;
    }

    private Ending ending(TrackerSampler tracker) {
        if (!gone()) {
            return new Ending(Ending.How.STOPPED, null);
        }
        Integer code = plan.exitStatus().get().orElse(null);
        return Ending.of(tracker.status().orElse(null), code);
    }
}
