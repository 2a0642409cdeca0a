package dev.tidemark.internal.sources.watch;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.BufferFollowing;
import dev.tidemark.internal.process.JavaAgentCopy;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.process.TrackerLoader;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.sources.ending.KillCounter;
import dev.tidemark.internal.sources.ending.ProcessEnd;
import dev.tidemark.internal.sources.ending.TrackedEnd;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.MemoryLook;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Symbols;
import dev.tidemark.internal.tracker.TrackedHeap;
import dev.tidemark.internal.tracker.Tracking;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Watches a JVM under the tracker for a while. */
public final class LeakWatch {
    private static final int MAX_SAMPLES = 120;
    private static final long LEAST_PERIOD_MILLIS = 100;

    /** Cleaners and finalizers run after a collection, on their own threads. */
    private static final Duration CLEANERS = Duration.ofSeconds(5);

    private static final int QUIET_SAMPLES = 4;

    private final Proc process;
    private final WatchPlan plan;
    private final StateFile state;
    private final WatchSampler source;
    private final WatchWalks walks;
    private final KillCounter kills;
    private final List<WatchSample> samples = new ArrayList<>();
    private final List<Watch.Collected> collections = new ArrayList<>();
    private final Set<String> notes = new LinkedHashSet<>();
    private boolean refused;

    /**
     * How to watch.
     *
     * @param collect whether to run a full collection before and after
     *
     * @param buffers null if pooled buffers are not to be followed
     * @param interrupted released to end the watch early
     */
    public record WatchPlan(
            Duration duration,
            boolean collect,
            Options options,
            TrackerLoader.Request tracker,
            @Nullable Buffers buffers,
            CountDownLatch interrupted) {}

    /** How to follow pooled buffers. Unless that is {@code forced}, it is left out where it would slow virtual threads. */
    public record Buffers(Supplier<Path> agent, boolean forced) {}

    /** The watch, and the tracker's state at its end in the form of a state file. */
    public record Watched(Watch watch, ByteBuffer state) {}

    private LeakWatch(Proc process, WatchPlan plan, StateFile state) {
        this.process = process;
        this.plan = plan;
        this.state = state;
        this.kills = new KillCounter(process, plan.options().cgroup());
        try (Target target = new Target(process, false)) {
            this.source = new WatchSampler(process, state, target.space());
        }
        this.walks = new WatchWalks(process, plan, state, source::now);
    }

    /** Gives {@code progress} the first sample and the latest, again and again. */
    public static Watched run(Proc process, WatchPlan plan, BiConsumer<WatchSample, WatchSample> progress) {
        try (StateFile state = TrackerLoader.lease(process, plan.tracker())) {
            Watch watch = new LeakWatch(process, plan, state).watch(progress);
            Watched result = new Watched(
                    watch, ByteBuffer.wrap(state.saved(watch.tracking().run().status() == Tracking.Status.RUNNING)));
            state.release();
            return result;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private Watch watch(BiConsumer<WatchSample, WatchSample> progress) {
        collectGarbage();
        Memory first = MemoryLook.at(process, plan.options(), state);
        followBuffers(first);
        Map<String, Long> descriptorsBefore = source.descriptors();
        boolean whole = poll(progress);
        if (samples.isEmpty()) {
            throw Target.ended(process);
        }
        Map<String, Long> descriptorsAfter = source.descriptors();
        Long maxDescriptors = source.maxDescriptors();
        Map<String, Long> newFiles = source.newFiles();
        walks.await();
        if (whole) {
            collectGarbage();
        }
        Memory last = lastLook();
        Tracking tracking = state.read();
        TrackedHeap heap = state.heap();
        last = last == null ? null : walks.finish(last);
        if (last == null && tracking.run().status() == Tracking.Status.RUNNING) {
            tracking = tracking.killed();
        }
        if (last == null) {
            notes.add("The process ended during the watch. This is what was seen until then.");
        } else if (!whole) {
            notes.add("The tracker was stopped during the watch. This is what was seen until then.");
        }
        notes.addAll(last == null ? tracking.lossNotes() : last.access().notes());
        Symbols symbols = new Symbols(process);
        ProcessEnd end = TrackedEnd.of(state, tracking);
        return new Watch(
                first,
                last,
                symbols.name(tracking),
                samples,
                source.largest().stream().map(symbols::name).toList(),
                new WatchedHeap(heap, walks.censuses(), walks.triedAtTheEnd()),
                collections,
                refused,
                descriptorsBefore,
                descriptorsAfter,
                maxDescriptors,
                newFiles,
                last != null
                        ? end
                        : new ProcessEnd(end.ending(), end.signs().with(kills.afterDeath()), end.container()),
                List.copyOf(notes));
    }

    private void followBuffers(Memory first) {
        Buffers buffers = plan.buffers();
        Vm vm = first.vm();
        if (buffers == null || vm == null || !(vm.ownMalloc().netty() || buffers.forced())) {
            return;
        }
        TrackedHeap.Sampling sampling = state.heap().sampling();
        boolean slows = sampling == TrackedHeap.Sampling.SPARES_VIRTUAL_THREADS
                || (sampling != TrackedHeap.Sampling.ON && JavaAgentCopy.slowsVirtualThreads(process));
        (slows && !buffers.forced()
                        ? Optional.of(
                                "that would slow its virtual threads until it is restarted. --buffer-samples does it anyway")
                        : BufferFollowing.start(process, buffers.agent()))
                .ifPresent(reason -> notes.add("Netty's buffers were not followed, since " + reason + "."));
    }

    private @Nullable Memory lastLook() {
        try {
            return MemoryLook.at(process, plan.options(), state);
        } catch (Problem ended) {
            return null;
        }
    }

    /** False if the process or the tracker ended first. */
    private boolean poll(BiConsumer<WatchSample, WatchSample> progress) {
        Deadline end = Deadline.after(plan.duration());
        long period = Math.max(LEAST_PERIOD_MILLIS, plan.duration().toMillis() / MAX_SAMPLES);
        for (boolean more = true; ; ) {
            long start = System.nanoTime();
            WatchSample sample = source.take().orElse(null);
            if (sample == null) {
                return false;
            }
            samples.add(sample);
            kills.read();
            progress.accept(samples.get(0), sample);
            if (more) {
                walks.consider(sample, end);
            }
            if (!more || end.millisLeft() == 0) {
                return true;
            }
            // A long watch starts quickly, so that Ctrl-C has something to report. Reading takes at most a third of the
            // time.
            long wanted = Math.min(
                    period,
                    Math.max(
                            LEAST_PERIOD_MILLIS,
                            (sample.millis() - samples.get(0).millis()) / 10));
            long cost = samples.size() < 3 ? 0 : (System.nanoTime() - start) / 1_000_000;
            more = !await(Math.min(end.millisLeft(), Math.max(wanted - cost, 2 * cost)));
            if (!more) {
                notes.add("Interrupted. This is what was seen until then.");
            }
        }
    }

    /** Returns whether the watch was interrupted. It returns early too if the process ends. */
    private boolean await(long millis) {
        try {
            Deadline deadline = Deadline.after(Duration.ofMillis(millis));
            while (deadline.millisLeft() > 0 && process.alive()) {
                if (plan.interrupted().await(Math.min(500, deadline.millisLeft()), TimeUnit.MILLISECONDS)) {
                    break;
                }
            }
            return plan.interrupted().getCount() == 0;
        } catch (InterruptedException interrupted) {
            return true;
        }
    }

    private void collectGarbage() {
        WatchSample before = plan.collect() ? source.take().orElse(null) : null;
        if (before == null || !collect()) {
            return;
        }
        WatchSample lowest = null;
        Deadline deadline = Deadline.after(CLEANERS);
        for (int quiet = 0; quiet < QUIET_SAMPLES && !deadline.passed(); quiet++) {
            LockSupport.parkNanos(50_000_000);
            WatchSample sample = source.take().orElse(null);
            if (sample != null && (lowest == null || level(sample) < level(lowest))) {
                quiet = lowest != null && level(lowest) - level(sample) < MIB / 4 ? quiet : 0;
                lowest = sample;
            }
        }
        if (lowest != null) {
            collections.add(new Watch.Collected(before, lowest));
        }
    }

    /** Falls while cleaners are at work. */
    private static long level(WatchSample sample) {
        return sample.nativeBytes()
                - sample.owners().values().stream()
                        .mapToLong(Owner::earlierFreed)
                        .sum()
                + 64 * KIB * (sample.mappings() + sample.descriptors());
    }

    private boolean collect() {
        try (Target target = new Target(process, false)) {
            HotSpot jvm = target.hotSpot(true).orElse(null);
            boolean collected = jvm != null && jvm.actions().collect();
            if (jvm != null && !collected) {
                refused = true;
                notes.add("--gc ran no collection, since " + jvm.attachClosed().orElse("the JVM refused")
                        + ". A leak may only be waiting for one.");
            }
            return collected;
        } catch (Problem ended) {
            return false;
        }
    }
}
