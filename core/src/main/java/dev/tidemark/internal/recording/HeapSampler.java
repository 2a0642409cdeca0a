package dev.tidemark.internal.recording;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.WalkProgress;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.runtime.HeapCounts;
import dev.tidemark.internal.sources.live.HoldersLook;
import dev.tidemark.internal.sources.live.WalkSchedule;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;

/** Walks the heap now and then during a recording, and writes the tracker's samples of it. */
final class HeapSampler implements Runnable {
    private static final long POLL = 100;
    private static final long LEAST_GAP = 3_000;
    private static final long LEAST_RISE = 16 * MIB;
    private static final int FIRST_REST = 5;
    /** After the first few, walks take a fiftieth of the time at most. */
    private static final int REST = 50;

    private static final long BETWEEN_SURVIVORS = 60_000;
    private static final Duration BUDGET = Duration.ofSeconds(20);

    private final Proc process;
    private final Recorder.RecordingPlan plan;
    private final TrackerSampler tracker;
    private final RecordingContext context;
    private final WalkSchedule schedule = new WalkSchedule(LEAST_GAP, LEAST_RISE, FIRST_REST, REST);
    private final Queue<HeapCounts> counts = new ConcurrentLinkedQueue<>();
    private long lastSurvivors;
    private volatile long ranOut = Long.MIN_VALUE / 2;

    HeapSampler(Proc process, Recorder.RecordingPlan plan, TrackerSampler tracker, RecordingContext context) {
        this.process = process;
        this.plan = plan;
        this.tracker = tracker;
        this.context = context;
    }

    /** Any thread may call this. */
    void note(HeapCounts latest) {
        counts.add(latest);
    }

    @Override
    public void run() {
        while (context.rest(POLL)) {
            for (HeapCounts next = counts.poll(); next != null; next = counts.poll()) {
                schedule.note(next);
            }
            if (isOutOfMemory()) {
                ranOut = context.now();
                try {
                    walk(true, () -> false);
                } finally {
                    Objects.requireNonNull(plan.outOfMemory()).toFile().delete();
                }
            } else if (schedule.isDue(context.now()) && plan.permits().look().readMemory()) {
                walk(false, () -> isOutOfMemory() || !context.rest(0));
            }
            if (context.now() - lastSurvivors >= BETWEEN_SURVIVORS) {
                survivors();
            }
        }
        if (schedule.isWanted() && schedule.isQuick() && plan.permits().look().readMemory() && process.alive()) {
            walk(false, () -> false);
        }
    }

    /** Whether the JVM threw its first {@code OutOfMemoryError} in the last minute. */
    boolean ranOutLately() {
        return context.now() - ranOut <= 60_000;
    }

    private boolean isOutOfMemory() {
        return plan.outOfMemory() != null && Files.exists(plan.outOfMemory());
    }

    private void walk(boolean outOfMemory, BooleanSupplier stop) {
        long start = context.now();
        boolean whole = false;
        try {
            Holders holders = HoldersLook.at(
                    process,
                    new Options(true, false, BUDGET, plan.permits().look().cgroup()),
                    false,
                    WalkProgress.until(stop),
                    tracker.opened());
            whole = new Census(start, holders).isWhole();
            if (whole || outOfMemory) {
                context.writer().walk(holders, outOfMemory);
                context.urge();
            }
        } catch (Problem problem) {
            if (problem.reason() != Problem.Reason.ENDED && !stop.getAsBoolean()) {
                context.note((outOfMemory ? "It threw an OutOfMemoryError, but " : "A walk of the heap is missing: ")
                        + problem.getMessage() + ".");
            }
        }
        schedule.walked(start, context.now(), whole);
    }

    /** The state outlives the process, so this can be called after its end too. */
    void survivors() {
        lastSurvivors = context.now();
        tracker.heap().ifPresent(heap -> context.writer().survivors(heap.heap(), heap.tracked()));
    }
}
