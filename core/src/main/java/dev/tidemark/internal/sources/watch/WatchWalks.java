package dev.tidemark.internal.sources.watch;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.live.FollowUpWalk;
import dev.tidemark.internal.sources.live.HoldersLook;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.WalkSchedule;
import dev.tidemark.internal.tracker.Caller;
import dev.tidemark.internal.tracker.StateFile;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Walks the heap now and then during a watch, on a thread of its own, so that the readings go on. */
final class WatchWalks {
    private static final Duration BUDGET = Duration.ofSeconds(30);
    private static final long SHORTEST_GAP = 1_200;
    private static final long LONGEST_FIRST_GAP = 6_000;
    private static final int REST = 2;

    private final Proc process;
    private final LeakWatch.WatchPlan plan;
    private final StateFile state;
    private final LongSupplier clock;
    private final long gap;
    private final long began;
    private final WalkSchedule schedule;
    private final List<Census> censuses = new ArrayList<>();
    private @Nullable CompletableFuture<Attempt> running;
    private boolean started;
    private boolean hasBuffers;

    /** Its figures are those of the moment {@code seenAt}. */
    private record Attempt(
            long start,
            long seenAt,
            long end,
            @Nullable Holders holders,
            @Nullable String failure) {}

    WatchWalks(Proc process, LeakWatch.WatchPlan plan, StateFile state, LongSupplier clock) {
        this.process = process;
        this.plan = plan;
        this.state = state;
        this.clock = clock;
        this.began = clock.getAsLong();
        this.gap = Math.max(
                SHORTEST_GAP, Math.min(LONGEST_FIRST_GAP, plan.duration().toMillis() / 4));
        this.schedule = new WalkSchedule(gap, MIB, 0, REST);
    }

    /** Starts a walk if one is due, unless the last one of the watch is about to come anyway. */
    void consider(WatchSample sample, Deadline end) {
        schedule.note(sample.heap());
        if (running != null && running.isDone()) {
            await();
        }
        // The JVM's counters lag behind, so the first walk does not wait for them to show growth.
        if (running == null && (!started || schedule.isDue(sample.millis())) && end.millisLeft() >= gap / 2) {
            started = true;
            running = CompletableFuture.supplyAsync(
                    () -> walk(BUDGET, () -> plan.interrupted().getCount() == 0), task -> {
                        Thread thread = new Thread(task, "walk");
                        thread.setDaemon(true);
                        thread.start();
                    });
        }
    }

    private Attempt walk(Duration budget, BooleanSupplier stop) {
        long start = clock.getAsLong();
        WalkTimer timer = new WalkTimer(clock, stop);
        try {
            Holders holders = HoldersLook.at(
                    process, new Options(true, true, budget, plan.options().cgroup()), false, timer, state);
            return new Attempt(start, timer.seenAt(), clock.getAsLong(), holders, null);
        } catch (Problem problem) {
            return new Attempt(start, timer.seenAt(), clock.getAsLong(), null, problem.getMessage());
        }
    }

    /** Waits for the walk that is under way, if there is one. */
    void await() {
        if (running != null) {
            add(running.join());
            running = null;
        }
    }

    private void add(Attempt attempt) {
        Holders holders = attempt.holders();
        Census census = holders == null ? null : new Census(attempt.seenAt(), holders);
        schedule.walked(attempt.start(), attempt.end(), census != null && census.isWhole());
        Optional.ofNullable(census).filter(Census::isWhole).ifPresent(censuses::add);
    }

    /** Adds a last walk to the last look, if the heap has called for walks. Whoever pressed Ctrl-C wants an answer soon. */
    Memory finish(Memory last) {
        // The samples of buffers go when the watch ends, and only a walk tells which of them were dropped.
        hasBuffers = Stream.ofNullable(last.tracking())
                        .flatMap(tracking -> tracking.callers().stream())
                        .filter(caller -> caller.taken() == Caller.Taken.BUFFERS)
                        .mapToLong(Caller::bytes)
                        .sum()
                >= MIB / 2;
        if (!triedAtTheEnd() || !last.access().readMemory()) {
            return last;
        }
        long middle = (began + clock.getAsLong()) / 2;
        boolean hurried = plan.interrupted().getCount() == 0;
        BooleanSupplier stop = () -> !hurried && plan.interrupted().getCount() == 0;
        Attempt attempt = walk(hurried ? Options.DEFAULT_BUDGET : BUDGET, stop);
        add(attempt);
        if (!hurried && needsAThird() && !stop.getAsBoolean()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(attempt.start() + gap - clock.getAsLong()));
            attempt = walk(BUDGET, stop);
            add(attempt);
        }
        return attempt.holders() == null
                ? FollowUpWalk.failed(last, String.valueOf(attempt.failure()), censuses, middle)
                : FollowUpWalk.with(last, attempt.holders());
    }

    /** Two walks cannot tell growth from a step, and slow ones may have left time for no more. */
    private boolean needsAThird() {
        return censuses.size() == 2
                && censuses.get(1).holders().heap().live()
                                - censuses.get(0).holders().heap().live()
                        >= MIB;
    }

    boolean triedAtTheEnd() {
        return schedule.isWanted() || hasBuffers;
    }

    List<Census> censuses() {
        return List.copyOf(censuses);
    }
}
