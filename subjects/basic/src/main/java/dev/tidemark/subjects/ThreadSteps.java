package dev.tidemark.subjects;

import static dev.tidemark.subjects.Subject.KIB;
import static dev.tidemark.subjects.Subject.MIB;

import java.io.UnsupportedEncodingException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** Threads that burn, allocate, contend and deadlock. A name is URL-encoded, so that it can hold anything. */
final class ThreadSteps {
    private static final int CHUNK = 64 * KIB;

    /** Keeps the compiler from dropping the work. */
    static volatile Object sink = "";

    private ThreadSteps() {}

    static void addTo(Map<String, Subject.Step> steps) {
        steps.put("named", words -> start(name(words), () -> {}).getId());
        steps.put("rename", ThreadSteps::rename);
        steps.put(
                "burn", words -> start(name(words), () -> burn(words.number(1))).getId());
        steps.put("burn-and-end", ThreadSteps::burnAndEnd);
        steps.put("allocate", words -> finish(name(words), () -> allocate(words.number(1) * (long) MIB)));
        steps.put("crowd", ThreadSteps::crowd);
        steps.put("hang", words -> hang());
        steps.put("pollers", ThreadSteps::pollers);
        steps.put("contend", words -> contend(name(words), words.number(1)));
        steps.put(
                "hold-lock",
                words -> finish(name(words), () -> {
                    ReentrantLock lock = new ReentrantLock();
                    lock.lock();
                    Subject.keep(lock);
                }));
        steps.put("deadlock", ThreadSteps::deadlock);
        steps.put("deep", ThreadSteps::deep);
    }

    /** {@code deep COUNT FRAMES}: threads that wait that far down. */
    private static long deep(Subject.Words words) throws InterruptedException {
        for (int i = 0; i < words.number(0); i++) {
            await(start("deep-" + i, () -> descend(words.number(1))), Thread.State.TIMED_WAITING);
        }
        return 0;
    }

    private static void descend(int frames) throws InterruptedException {
        if (frames == 0) {
            Thread.sleep(Long.MAX_VALUE);
        } else {
            descend(frames - 1);
        }
    }

    private interface Body {
        void run() throws InterruptedException;
    }

    private static String name(Subject.Words words) throws UnsupportedEncodingException {
        return URLDecoder.decode(words.text(0), "UTF-8");
    }

    /** The thread stays when its work is done. */
    private static Thread start(String name, Body body) {
        Thread thread = new Thread(
                () -> {
                    try {
                        body.run();
                        Thread.sleep(Long.MAX_VALUE);
                    } catch (InterruptedException impossible) {
                        throw new IllegalStateException(impossible);
                    }
                },
                name);
        thread.start();
        return thread;
    }

    private static long finish(String name, Body body) throws InterruptedException {
        CountDownLatch done = new CountDownLatch(1);
        Thread thread = start(name, () -> {
            body.run();
            done.countDown();
        });
        done.await();
        await(thread, Thread.State.TIMED_WAITING);
        return thread.getId();
    }

    private static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }

    /** {@code rename NAME}: another thread gives the name, so the kernel never hears of it. */
    private static long rename(Subject.Words words) throws Exception {
        Thread thread = start("unnamed", () -> {});
        await(thread, Thread.State.TIMED_WAITING);
        thread.setName(name(words));
        return thread.getId();
    }

    private static void burn(int cpuMillis) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long sum = 0;
        while (threads.getCurrentThreadCpuTime() < cpuMillis * 1_000_000L) {
            for (int i = 0; i < 100_000; i++) {
                sum = sum * 31 + i;
            }
        }
        sink = sum;
    }

    /** {@code burn-and-end COUNT MILLIS}, one thread after another. */
    private static long burnAndEnd(Subject.Words words) throws InterruptedException {
        for (int i = 0; i < words.number(0); i++) {
            Thread thread = new Thread(() -> burn(words.number(1)), "short-lived");
            thread.start();
            thread.join();
        }
        return 0;
    }

    /** {@code crowd COUNT}: that many threads at once, which then end. */
    private static long crowd(Subject.Words words) throws InterruptedException {
        CountDownLatch all = new CountDownLatch(words.number(0));
        ExecutorService pool = Executors.newFixedThreadPool(words.number(0));
        pool.invokeAll(Collections.nCopies(words.number(0), () -> {
            all.countDown();
            return all.await(1, TimeUnit.MINUTES);
        }));
        pool.shutdown();
        while (ManagementFactory.getThreadMXBean().getThreadCount() >= words.number(0)) {
            Thread.sleep(1);
        }
        return 0;
    }

    /** Compiled by C2 with no safepoints in counted loops, this keeps the JVM from ever pausing. */
    private static long hang() throws InterruptedException {
        for (int i = 0; i < 20_000; i++) {
            sink = spin(20);
        }
        CountDownLatch started = new CountDownLatch(1);
        start("hanger", () -> {
            started.countDown();
            sink = spin(Integer.MAX_VALUE - 100);
        });
        started.await();
        return 0;
    }

    private static long spin(int rounds) {
        long sum = 1;
        for (int i = 0; i < rounds; i++) {
            for (int j = 0; j < rounds; j++) {
                sum = sum * sum + j;
            }
        }
        return sum;
    }

    private static void allocate(long bytes) {
        for (long done = 0; done < bytes; done += CHUNK) {
            sink = new byte[CHUNK - 16];
        }
    }

    /** {@code pollers COUNT MILLIS}: threads that wake that often and allocate a little, as those of a busy pool do. */
    private static long pollers(Subject.Words words) {
        for (int i = 0; i < words.number(0); i++) {
            start("planted-polling-worker-" + i, () -> {
                while (true) {
                    Thread.sleep(words.number(1));
                    sink = new byte[100];
                }
            });
        }
        return 0;
    }

    private static final Map<String, Thread> CONTENDERS = new HashMap<>();
    private static final BlockingQueue<Object> MONITORS = new LinkedBlockingQueue<>();

    /** {@code contend NAME TIMES} blocks the one thread of that name that often, for 10 ms each. */
    private static long contend(String name, int times) throws InterruptedException {
        Thread thread = CONTENDERS.computeIfAbsent(
                name,
                key -> start(key, () -> {
                    while (true) {
                        synchronized (MONITORS.take()) {
                            sink = key;
                        }
                    }
                }));
        for (int i = 0; i < times; i++) {
            Object monitor = new Object();
            synchronized (monitor) {
                MONITORS.add(monitor);
                await(thread, Thread.State.BLOCKED);
                Thread.sleep(10);
            }
            await(thread, Thread.State.WAITING);
        }
        return thread.getId();
    }

    /** {@code deadlock NAME KINDS}: a thread for each letter, {@code m} for a monitor and {@code l} for a lock, and one stuck behind them. */
    private static long deadlock(Subject.Words words) throws Exception {
        String kinds = words.text(1);
        List<Object> locks = new ArrayList<>();
        kinds.chars().forEach(kind -> locks.add(kind == 'm' ? new Object() : new ReentrantLock()));
        CountDownLatch taken = new CountDownLatch(locks.size());
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < locks.size(); i++) {
            Object own = locks.get(i);
            Object next = locks.get((i + 1) % locks.size());
            threads.add(start(
                    name(words) + "-" + i,
                    () -> holding(own, () -> {
                        taken.countDown();
                        taken.await();
                        holding(next, () -> {});
                    })));
        }
        taken.await();
        threads.add(start(name(words) + "-behind", () -> holding(locks.get(0), () -> {})));
        for (Thread thread : threads) {
            while (ManagementFactory.getThreadMXBean()
                            .getThreadInfo(thread.getId())
                            .getLockOwnerId()
                    < 0) {
                Thread.sleep(1);
            }
        }
        return 0;
    }

    private static void holding(Object lock, Body body) throws InterruptedException {
        if (lock instanceof ReentrantLock) {
            ((ReentrantLock) lock).lock();
            try {
                body.run();
            } finally {
                ((ReentrantLock) lock).unlock();
            }
        } else {
            synchronized (lock) {
                body.run();
            }
        }
    }
}
