package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.runtime.hotspot.heap.CollectorState;
import dev.tidemark.internal.runtime.hotspot.heap.HeapSpaces;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Watches what can spoil a walk or end it early: the collector, the clock, the user and our own memory. */
final class Monitor {
    private static final int STEPS_BETWEEN_LOOKS = 2048;
    private static final long NANOS_BETWEEN_CHECKS = 20_000_000;
    private static final long NANOS_TO_WAIT = 200_000;
    private static final int MAX_READINGS_OF_SPACES = 20;

    private final JavaHeap heap;
    private final WalkInput input;
    private HeapSpaces spaces;
    private int readingsOfSpaces;
    private CollectorState last;
    private Deadline deadline;
    private boolean inHeap = true;
    private boolean disturbed;
    private Holders.@Nullable Doubt stop;
    private Holders.@Nullable Doubt cutShort;
    private int steps;
    private long nextCheck = System.nanoTime();
    private LongSupplier reached = () -> 0;
    private LongSupplier footprint = () -> 0;
    private BooleanSupplier spoilt = () -> false;

    /** The collector may have moved any object, so nothing of this walk can be trusted. */
    static final class Spoilt extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    Monitor(JavaHeap heap, WalkInput input) {
        this.heap = heap;
        this.input = input;
        // Native memory needs some of the time too.
        this.deadline = Deadline.after(Duration.ofMillis(input.deadline().millisLeft() / 5 * 4));
        this.last = afterCollection();
        this.spaces = new HeapSpaces(heap, input.flags());
    }

    void watch(LongSupplier bytesReached, LongSupplier ownBytes, BooleanSupplier isSpoilt) {
        reached = bytesReached;
        footprint = ownBytes;
        spoilt = isSpoilt;
    }

    /** Call this for each small step. It returns false once the walk has to end. */
    boolean goesOn() {
        return goesOnAfter(1);
    }

    /** The same, after as much work as this many small steps. */
    boolean goesOnAfter(int work) {
        steps += work;
        return steps < STEPS_BETWEEN_LOOKS ? stop == null : goesOnAfterMuch();
    }

    boolean goesOnAfterMuch() {
        steps = 0;
        if (stop == null && inHeap) {
            lookAtCollector();
        }
        if (stop == null && System.nanoTime() - nextCheck >= 0) {
            nextCheck = System.nanoTime() + NANOS_BETWEEN_CHECKS;
            input.check().run();
            if (!input.progress().test(Math.min(1, (double) reached.getAsLong() / Math.max(1, expected())))) {
                stop = Holders.Doubt.INTERRUPTED;
            } else if (deadline.passed()) {
                stop = Holders.Doubt.OUT_OF_TIME;
            } else if (footprint.getAsLong() > input.room()) {
                stop = Holders.Doubt.OUT_OF_ROOM;
            }
            cutShort = cutShort == null ? stop : cutShort;
        }
        return stop == null;
    }

    private void lookAtCollector() {
        if (!heap.collectorState().equals(last)) {
            CollectorState now = afterCollection();
            input.check().run();
            if (now.major() != last.major()) {
                throw new Spoilt();
            }
            disturbed |= now.collections() != last.collections();
            last = now;
            heap.memory().forget();
        }
        if (spoilt.getAsBoolean()) {
            throw new Spoilt();
        }
    }

    /** A JVM that we have paused in the middle of a collection will not finish it. */
    private CollectorState afterCollection() {
        CollectorState state = heap.collectorState();
        while (state.active()) {
            input.check().run();
            if (!input.stopped().isEmpty()
                    || deadline.passed()
                    || !input.progress().test(0)) {
                throw new Spoilt();
            }
            LockSupport.parkNanos(NANOS_TO_WAIT);
            state = heap.collectorState();
        }
        return state;
    }

    /** From here on the collector does no harm, and the rest of the time may be used. */
    void leaveHeap() {
        lookAtCollector();
        inHeap = false;
        deadline = input.deadline();
        stop = stop == Holders.Doubt.OUT_OF_TIME ? null : stop;
    }

    boolean isRunning() {
        return input.stopped().isEmpty();
    }

    /** Whether a collection ran during the walk of the heap. */
    boolean disturbed() {
        return disturbed;
    }

    Holders.@Nullable Doubt cutShort() {
        return cutShort;
    }

    /** What the collector counts as used, or else what is resident of the heap. */
    long heapUsed() {
        return Objects.requireNonNullElseGet(
                spaces.used(),
                () -> input.structs().reader().space().mappings().stream()
                        .filter(Mapping::zgcHeap)
                        .mapToLong(Mapping::pss)
                        .sum());
    }

    @Nullable
    Long knownHeapUsed() {
        return spaces.used();
    }

    /** The most that a walk can reach. */
    long expected() {
        return heapUsed() + (input.blocks() == null ? 0 : input.blocks().usable());
    }

    void readSpacesAgain() {
        spaces = new HeapSpaces(heap, input.flags());
    }

    /** A running JVM goes on allocating, so what was free a while ago is looked at again. */
    boolean isFree(long address) {
        if (spaces.isFree(address) && input.stopped().isEmpty() && readingsOfSpaces++ < MAX_READINGS_OF_SPACES) {
            readSpacesAgain();
        }
        return spaces.isFree(address);
    }

    /** Whether a large object's length can be true. */
    boolean fits(long object, long size) {
        long last = object + size - Long.BYTES;
        return heap.contains(last)
                && !isFree(last)
                && size <= Objects.requireNonNullElse(input.flags().size("MaxHeapSize"), Long.MAX_VALUE);
    }
}
