package dev.tidemark.subjects;

import static dev.tidemark.subjects.Subject.KIB;

import java.lang.ref.SoftReference;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A service at work: it makes much garbage, and keeps some of what it makes in one of several ways. */
final class Services {
    private static final int TURNS_PER_SECOND = 50;
    private static final String SECRET = "a value that no answer may show";

    private static final Map<Long, Visit> visits = new HashMap<>();
    private static final Map<Long, SoftReference<Visit>> recent = new HashMap<>();
    private static final Deque<Visit> window = new ArrayDeque<>();
    private static final Map<Long, Visit> favourites = new LinkedHashMap<Long, Visit>(16, 0.75f, true) {
        private static final long serialVersionUID = 1;

        @Override
        protected boolean removeEldestEntry(Map.Entry<Long, Visit> eldest) {
            return size() > 200 * KIB;
        }
    };
    private static long serial;

    private Services() {}

    /** It takes a KiB, with its array. */
    static final class Visit {
        final byte[] notes = new byte[KIB - 40];
        final String token = String.valueOf(SECRET);
        int hits;
    }

    static void addTo(Map<String, Subject.Step> steps) {
        steps.put("visits", words -> keep(words.text(0), words.number(1), false));
        steps.put("serve", words -> serve(words.text(0), words.number(1), words.number(2)));
        steps.put("watchdogs", words -> startWatchdogs(words.number(0), words.has("fixed")));
        steps.put("exhaust", words -> exhaust());
    }

    /** {@code visits leak|soft|lru|window KIB}. A window that is full loses one for each that it gains. */
    private static long keep(String how, int count, boolean full) {
        for (int i = 0; i < count; i++) {
            if (how.equals("leak")) {
                remember();
            } else if (how.equals("soft")) {
                recent.put(serial++, new SoftReference<>(new Visit()));
            } else if (how.equals("lru")) {
                favourites.put(serial++, new Visit());
            } else {
                window.add(new Visit());
                if (full) {
                    window.remove();
                }
            }
        }
        return (long) count * KIB;
    }

    private static void remember() {
        visits.put(serial++, new Visit());
    }

    /** {@code serve HOW KIB GARBAGE_MIB} keeps and discards that much a second, on a thread of its own. */
    private static long serve(String how, int kept, int garbage) {
        new Thread(
                        () -> {
                            for (long next = System.nanoTime(); ; ) {
                                for (int i = 0; i < garbage * KIB / TURNS_PER_SECOND; i++) {
                                    ThreadSteps.sink = new byte[KIB];
                                }
                                synchronized (visits) {
                                    keep(how, kept / TURNS_PER_SECOND, true);
                                }
                                next += TimeUnit.SECONDS.toNanos(1) / TURNS_PER_SECOND;
                                LockSupport.parkNanos(next - System.nanoTime());
                            }
                        },
                        "service")
                .start();
        return 0;
    }

    /** Each call gets a virtual thread that waits for its time to run out. */
    private static long startWatchdogs(int count, boolean fixed) throws ReflectiveOperationException {
        Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        for (int i = 0; i < count; i++) {
            Runnable watch = Services::awaitTimeout;
            Thread watchdog = (Thread) start.invoke(null, watch);
            if (fixed) {
                watchdog.interrupt();
            }
        }
        return count;
    }

    private static void awaitTimeout() {
        try {
            Thread.sleep(TimeUnit.HOURS.toMillis(1));
        } catch (InterruptedException returned) {
            Thread.currentThread().interrupt();
        }
    }

    /** Only a local variable has what fills the heap, so it is gone once the error has been thrown. */
    private static long exhaust() {
        List<Visit> batch = new ArrayList<>();
        while (batch.size() < Integer.MAX_VALUE) {
            batch.add(new Visit());
        }
        return batch.size();
    }
}
