package dev.tidemark.subjects;

import static dev.tidemark.subjects.Subject.KIB;

import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.logging.MemoryHandler;
import java.util.logging.StreamHandler;

/** The places in the JDK where objects pile up, each with the remedy that Tidemark gives for it, and holders that are easy to miss. */
final class Backlogs {
    private static final int PAYLOAD = 4 * KIB;
    private static final ThreadLocal<List<Job>> context = ThreadLocal.withInitial(ArrayList::new);
    private static final BlockingQueue<Job> inbox = new LinkedBlockingQueue<>();
    private static final ByteBuffer addresses = ByteBuffer.allocate(8 * KIB).order(ByteOrder.nativeOrder());
    private static final Map<Integer, Job> byId = new HashMap<>();

    @SuppressWarnings("JdkObsolete") // A chain and a table race for the same members.
    private static final List<Job> byAge = new LinkedList<>();

    private static final List<ExecutorService> executors = new ArrayList<>();

    private Backlogs() {}

    static class Job implements Runnable {
        final byte[] payload = new byte[PAYLOAD];

        @Override
        public void run() {
            LockSupport.parkNanos(100_000);
        }
    }

    static final class Timeout extends TimerTask {
        final Job job = new Job();

        @Override
        public void run() {
            job.run();
        }
    }

    static final class Finalized extends Job {
        @Override
        @SuppressWarnings({"deprecation", "removal", "Finalize"}) // A finalizer that is stuck is the fault.
        protected void finalize() throws InterruptedException {
            Thread.sleep(Integer.MAX_VALUE);
        }
    }

    static void addTo(Map<String, Subject.Step> steps) {
        steps.put(
                "backlog",
                words -> pileUp(words.text(0), words.number(1), words.text(2).equals("fixed")));
        steps.put("inbox", words -> fillInbox(words.number(0)));
        steps.put("inbox-turns", words -> turnInbox(words.number(0)));
        steps.put("shared-jobs", words -> share(words.number(0)));
        steps.put("addresses", words -> keepAddresses(words.number(0)));
    }

    /** {@code backlog PLACE COUNT bug|fixed}. Each of the many takes 4 KiB. */
    private static long pileUp(String place, int count, boolean fixed) throws Exception {
        switch (place) {
            case "thread-local":
                executors.add(Executors.newFixedThreadPool(4));
                for (int i = 0; i < count; i++) {
                    last().submit(() -> useContext(fixed)).get();
                }
                break;
            case "executor":
                submit(count, fixed);
                break;
            case "scheduler":
                ScheduledThreadPoolExecutor scheduler = new ScheduledThreadPoolExecutor(1);
                executors.add(scheduler);
                scheduler.setRemoveOnCancelPolicy(fixed);
                // A cancelled task lets go of its body, so it takes many more of them.
                for (int i = 0; i < 50 * count; i++) {
                    scheduler.schedule(() -> {}, 1, TimeUnit.DAYS).cancel(false);
                }
                break;
            case "timer":
                cancelTimeouts(count, fixed);
                break;
            case "object-stream":
                spool(count, fixed);
                break;
            case "cleaner":
                clean(count, fixed);
                break;
            case "handler":
                Handlers.add(count, fixed);
                break;
            case "future":
                poll(20 * count, fixed);
                break;
            default:
                for (int i = 0; i < count; i++) {
                    register(place, i, fixed);
                }
        }
        JavaSteps.collect();
        return count;
    }

    private static ExecutorService last() {
        return executors.get(executors.size() - 1);
    }

    private static void useContext(boolean fixed) {
        context.get().add(new Job());
        if (fixed) {
            context.remove();
        }
    }

    /** The executor's one thread is stuck, and its tasks are those that come after. */
    private static void submit(int count, boolean fixed) {
        executors.add(new ThreadPoolExecutor(
                1,
                1,
                0,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(fixed ? 100 : Integer.MAX_VALUE),
                new ThreadPoolExecutor.CallerRunsPolicy()));
        last().execute(() -> LockSupport.parkNanos(Long.MAX_VALUE));
        for (int i = 0; i < count; i++) {
            last().execute(new Job());
        }
    }

    private static void cancelTimeouts(int count, boolean fixed) {
        Timer timer = new Timer(true);
        Subject.keep(timer);
        // The timer drops the cancelled tasks that come before its first live one.
        timer.schedule(new Timeout(), TimeUnit.HOURS.toMillis(1));
        for (int i = 0; i < count; i++) {
            Timeout timeout = new Timeout();
            timer.schedule(timeout, TimeUnit.DAYS.toMillis(1));
            timeout.cancel();
            if (fixed) {
                timer.purge();
            }
        }
    }

    private static void spool(int count, boolean fixed) throws IOException {
        ObjectOutputStream out = new ObjectOutputStream(new BufferedOutputStream(new FileOutputStream("/dev/null")));
        Subject.keep(out);
        for (int i = 0; i < count; i++) {
            out.writeObject(new byte[PAYLOAD]);
            if (fixed) {
                out.reset();
            }
        }
    }

    /** By reflection, since JDK 8 has no Cleaner. */
    private static void clean(int count, boolean fixed) throws ReflectiveOperationException {
        Class<?> type = Class.forName("java.lang.ref.Cleaner");
        Object cleaner = type.getMethod("create").invoke(null);
        Method register = type.getMethod("register", Object.class, Runnable.class);
        for (int i = 0; i < count; i++) {
            Job job = new Job();
            Runnable action = fixed ? () -> {} : () -> job.payload[0]++;
            register.invoke(cleaner, job, action);
        }
    }

    /** A class of its own, since some runtimes have no logging. */
    private static final class Handlers {
        static void add(int count, boolean fixed) {
            Logger logger = Logger.getGlobal();
            for (int i = 0; i < count / 10; i++) {
                Handler handler = new MemoryHandler(new StreamHandler(), 10_000, Level.OFF);
                logger.addHandler(handler);
                if (fixed) {
                    logger.removeHandler(handler);
                }
            }
        }
    }

    private static void poll(int count, boolean fixed) {
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        Subject.keep(stopped);
        for (int i = 0; i < (fixed ? 1 : count); i++) {
            byte[] state = new byte[100];
            ThreadSteps.sink = stopped.thenApply(nothing -> state);
        }
    }

    private static void register(String place, int number, boolean fixed) {
        if (place.equals("finalizer")) {
            ThreadSteps.sink = new Finalized().payload;
        } else if (place.equals("shutdown-hook")) {
            Thread hook = new Thread(new Job());
            Runtime.getRuntime().addShutdownHook(hook);
            if (fixed) {
                Runtime.getRuntime().removeShutdownHook(hook);
            }
        } else {
            File file = new File("/nonexistent/" + new String(new char[PAYLOAD]).replace('\0', 'a') + number);
            if (fixed) {
                file.delete();
            } else {
                file.deleteOnExit();
            }
        }
    }

    private static long fillInbox(int count) {
        for (int i = 0; i < count; i++) {
            inbox.add(new Job());
        }
        return (long) count * PAYLOAD;
    }

    /** Takes jobs from the head and puts them at the tail, so that the queue keeps its size. */
    private static long turnInbox(int count) {
        for (int i = 0; i < count; i++) {
            inbox.add(inbox.remove());
        }
        return inbox.size();
    }

    private static long share(int count) {
        for (int i = 0; i < count; i++) {
            Job job = new Job();
            byId.put(i, job);
            byAge.add(job);
        }
        return (long) count * PAYLOAD;
    }

    /** Only bytes in the heap have the addresses of these blocks. */
    private static long keepAddresses(int count) {
        long bytes = 0;
        for (int i = 0; i < count; i++) {
            long block = Holdings.allocate(24 * KIB, new byte[KIB]);
            addresses.putLong(block);
            bytes += Holdings.usableSize(block);
        }
        return bytes;
    }
}
