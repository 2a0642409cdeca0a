package dev.tidemark.agent.buffers;

import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Is told of each buffer that a pool lends, with its size, and of each that comes back, with 0. It keeps a sample of those that are
 * out. The walk for holders reads the table from outside, by the names of its fields.
 */
final class Samples implements ObjIntConsumer<Object> {
    private static final int SLOTS = 1 << 14;
    private static final int CROWDED = SLOTS / 4;
    private static final long LEAST_INTERVAL = 16 << 10;

    /** Above this many in a tick the interval doubles, which bounds the cost at any rate of allocation. */
    private static final int SAMPLES_PER_TICK = 100;

    /** A deep stack takes longer than this, and its sample counts as several. So samples take at most 1.5% of one core. */
    private static final long NANOS_OF_A_SAMPLE = 30_000;

    /** More than this only shows that the thread was not running. */
    private static final int MOST_COUNTED = 20;

    /** A buffer has the slot of its identity hash, so a release costs one read unless it may be of a sample. */
    private static final AtomicReferenceArray<@Nullable Sample> TABLE = new AtomicReferenceArray<>(SLOTS);

    private final long epoch;
    private final AtomicInteger taken = new AtomicInteger();
    private final AtomicInteger live = new AtomicInteger();
    private volatile long interval = LEAST_INTERVAL;
    private volatile boolean on = true;

    /** Finding the method costs more than the rest of a sample. It is held weakly, so that Netty can still be unloaded. */
    private volatile WeakReference<@Nullable Method> lastIsDirect = new WeakReference<>(null);

    /** A sample whose buffer has been collected stays, since that buffer was never released. */
    private static final class Sample extends WeakReference<Object> {
        final int site;
        volatile long weight;

        /** The walk reads it, to tell a sample from a later one of the same buffer. */
        @SuppressWarnings("unused")
        final long number = ThreadLocalRandom.current().nextLong();

        Sample(@Nullable Object buffer, int site, long weight) {
            super(buffer);
            this.site = site;
            this.weight = weight;
        }
    }

    Samples(long epoch) {
        this.epoch = epoch;
        // A class that had to be loaded in the middle of an allocation could fail it.
        new Sample(null, 0, 0).clear();
    }

    @Override
    public void accept(Object buffer, int size) {
        try {
            int slot = System.identityHashCode(buffer) & (SLOTS - 1);
            Sample earlier = TABLE.get(slot);
            if (earlier != null && earlier.get() == buffer) {
                reweigh(slot, earlier, 0);
            }
            long every = interval;
            if (size > 0 && (size >= every || (ThreadLocalRandom.current().nextLong() & (every - 1)) < size)) {
                take(buffer, slot, Math.max(size, every), size);
            }
        } catch (ReflectiveOperationException | RuntimeException | VirtualMachineError | LinkageError failure) {
            // The program's own call must go on. Without its releases the samples would be wrong, so they end.
            on = false;
        }
    }

    private void take(Object buffer, int slot, long weight, int size) throws ReflectiveOperationException {
        long start = System.nanoTime();
        if (on && TABLE.get(slot) == null && isDirect(buffer)) {
            // The samples that found their slot taken are made up for.
            long scaled = weight * SLOTS / Math.max(1, SLOTS - live.get());
            Sample sample = new Sample(buffer, Tracker.take(epoch, scaled), scaled);
            if (sample.site >= 0 && TABLE.compareAndSet(slot, null, sample)) {
                live.incrementAndGet();
            } else if (sample.site >= 0) {
                Tracker.change(epoch, sample.site, -scaled, -1);
            }
        }
        int counted = (int) Math.min(MOST_COUNTED, 1 + (System.nanoTime() - start) / NANOS_OF_A_SAMPLE);
        // A burst cannot wait for the next tick.
        if (taken.addAndGet(counted) % (2 * SAMPLES_PER_TICK) < counted) {
            interval = 2 * Math.max(interval, Long.highestOneBit(size));
        }
    }

    /** Netty's pools lend buffers in the Java heap too. Their own classes are not public. */
    private boolean isDirect(Object buffer) throws ReflectiveOperationException {
        Method method = lastIsDirect.get();
        if (method == null || !method.getDeclaringClass().isInstance(buffer)) {
            Class<?> type = buffer.getClass();
            while (!type.getName().endsWith(".ByteBuf")) {
                type = Objects.requireNonNull(type.getSuperclass());
            }
            method = type.getMethod("isDirect");
            lastIsDirect = new WeakReference<>(method);
        }
        return (Boolean) method.invoke(buffer);
    }

    /** A weight of 0 frees the slot. */
    private void reweigh(int slot, Sample sample, long weight) {
        synchronized (sample) {
            if (TABLE.compareAndSet(slot, sample, weight == 0 ? null : sample)) {
                live.addAndGet(weight == 0 ? -1 : 0);
                Tracker.change(epoch, sample.site, weight - sample.weight, weight == 0 ? -1 : 0);
                sample.weight = weight;
            }
        }
    }

    /** Fits the interval to the rate of allocation and to the room in the table. Returns false once sampling has failed. */
    boolean tick() {
        int rate = taken.getAndSet(0);
        if (live.get() > CROWDED) {
            interval = 2 * interval;
            thinOut(interval);
        } else if (rate > SAMPLES_PER_TICK) {
            interval = 2 * interval;
        } else if (rate < SAMPLES_PER_TICK / 3 && live.get() < CROWDED / 3 && interval > LEAST_INTERVAL) {
            interval = interval / 2;
        }
        return on;
    }

    /** Each sample that weighs less either goes or comes to weigh this much, so the sums stay unbiased. */
    private void thinOut(long least) {
        for (int slot = 0; slot < SLOTS; slot++) {
            Sample sample = TABLE.get(slot);
            if (sample != null && sample.weight < least) {
                reweigh(slot, sample, ThreadLocalRandom.current().nextLong(least) < sample.weight ? least : 0);
            }
        }
    }

    void stop() {
        on = false;
        for (int slot = 0; slot < SLOTS; slot++) {
            Sample sample = TABLE.get(slot);
            if (sample != null) {
                reweigh(slot, sample, 0);
            }
        }
    }
}
