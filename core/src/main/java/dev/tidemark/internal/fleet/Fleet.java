package dev.tidemark.internal.fleet;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Permits;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Keeps reading some JVMs, or all, as they come and go. Every reading is made on a worker, and none is started while the last
 * of its kind is still out, so a JVM that hangs holds up nothing but its own figures.
 */
public final class Fleet implements AutoCloseable {
    static final int MAX_JVMS = 250;

    /** The ledgers of all JVMs together take one part in this many of the time. */
    private static final int LEDGER_SHARE = 50;

    /** A new JVM's first ledger is more urgent. */
    private static final int FIRST_LEDGER_SHARE = 4;

    /** Beyond this, a look is waiting for a hung JVM, which costs nothing. */
    private static final long MOST_COST_MILLIS = 1_500;

    private static final long SAMPLE_WAIT_MILLIS = 100;

    private final Supplier<List<Proc>> discovery;
    private final Permits permits;
    private final Duration interval;
    private final Consumer<String> notes;
    private final Map<Long, MonitoredJvm> monitored = new ConcurrentHashMap<>();
    private final Set<String> noted = ConcurrentHashMap.newKeySet();
    private final CountDownLatch closed = new CountDownLatch(1);
    private final ExecutorService workers = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "fleet");
        thread.setDaemon(true);
        return thread;
    });

    /** The targets are pids or parts of names. With no targets, all JVMs are read. */
    public Fleet(List<String> targets, Permits permits, Duration interval, Consumer<String> notes) {
        this.discovery = new Discovery(targets);
        this.permits = permits;
        this.interval = interval;
        this.notes = notes;
    }

    public void start() {
        workers.execute(() -> repeat(this::sampleAll));
        workers.execute(() -> repeat(this::lookAtOldest));
    }

    /** Returns the latest figures of each JVM. It reads nothing, and so never waits. */
    public List<JvmMetrics> jvms() {
        return monitored.values().stream()
                .flatMap(jvm -> jvm.metrics().stream())
                .toList();
    }

    /** Repeats a step until the fleet is closed. The step returns how many milliseconds to rest. */
    private void repeat(LongSupplier step) {
        try {
            for (long rest = 0; !closed.await(rest, TimeUnit.MILLISECONDS); ) {
                try {
                    rest = step.getAsLong();
                } catch (RuntimeException failure) {
                    note("A round of readings failed: " + failure + ".");
                    rest = interval.toMillis();
                }
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private long sampleAll() {
        Deadline next = Deadline.after(interval);
        for (MonitoredJvm jvm : List.copyOf(monitored.values())) {
            if (!jvm.process.alive() && !jvm.sampling.getAndSet(true)) {
                monitored.remove((long) jvm.process.pid());
                jvm.close();
            }
        }
        for (Proc process : discovery.get()) {
            if (monitored.size() < MAX_JVMS) {
                monitored.computeIfAbsent((long) process.pid(), pid -> new MonitoredJvm(process, permits));
            } else if (!monitored.containsKey((long) process.pid())) {
                note("There are over " + MAX_JVMS + " JVMs, and the rest are left out; name those that matter.");
            }
        }
        monitored.values().forEach(jvm -> run(jvm, jvm.sampling, jvm::sample, SAMPLE_WAIT_MILLIS));
        return next.millisLeft();
    }

    private long lookAtOldest() {
        long start = System.nanoTime();
        MonitoredJvm oldest = monitored.values().stream()
                .filter(jvm -> !jvm.looking.get() && start - jvm.lastLook >= interval.toNanos())
                .max(Comparator.comparingLong(jvm -> start - jvm.lastLook))
                .orElse(null);
        if (oldest == null) {
            return Math.min(1_000, interval.toMillis());
        }
        boolean first = start - oldest.lastLook >= Duration.ofDays(1).toNanos();
        oldest.lastLook = start;
        run(oldest, oldest.looking, oldest::look, MOST_COST_MILLIS);
        return (first ? FIRST_LEDGER_SHARE : LEDGER_SHARE) * (System.nanoTime() - start) / 1_000_000;
    }

    /** Waiting a little for each keeps the number of threads low. */
    private void run(MonitoredJvm jvm, AtomicBoolean busy, Runnable reading, long waitMillis) {
        if (!busy.getAndSet(true)) {
            CompletableFuture.runAsync(
                            () -> {
                                try {
                                    reading.run();
                                } catch (RuntimeException failure) {
                                    if (jvm.process.alive()) {
                                        note((failure instanceof Problem
                                                        ? "Some figures are missing: " + failure.getMessage()
                                                        : "Reading pid " + jvm.process.pid() + " failed: " + failure)
                                                + ".");
                                    }
                                } finally {
                                    busy.set(false);
                                }
                            },
                            workers)
                    .completeOnTimeout(null, waitMillis, TimeUnit.MILLISECONDS)
                    .join();
        }
    }

    /** Reports each kind of trouble once, whichever JVM has it. */
    private void note(String text) {
        if (noted.size() < 100 && noted.add(Names.pattern(text))) {
            notes.accept(text);
        }
    }

    @Override
    public void close() {
        closed.countDown();
    }
}
