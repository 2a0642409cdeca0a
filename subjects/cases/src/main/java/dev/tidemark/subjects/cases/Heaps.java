package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.KIB;
import static dev.tidemark.subjects.cases.Case.applies;

import dev.tidemark.subjects.cases.Case.Request;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The usual leaks of the Java heap. */
final class Heaps {
    private static final Map<Integer, byte[]> SESSIONS = new HashMap<>();
    private static final MeterRegistry REGISTRY = new SimpleMeterRegistry();
    private static final ThreadLocal<List<byte[]>> CONTEXT = ThreadLocal.withInitial(ArrayList::new);
    private static final ExecutorService MAILER = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(applies("bound") ? 100 : Integer.MAX_VALUE),
            new ThreadPoolExecutor.CallerRunsPolicy());

    private Heaps() {}

    static Request sessions() {
        return number -> {
            SESSIONS.put(number, new byte[16 * KIB]); // Planted
            if (applies("remove")) {
                SESSIONS.remove(number - 100);
            }
        };
    }

    /** A tag has a new value for each request. */
    static Request meters() {
        return number -> {
            for (int i = 0; i < 100; i++) {
                String uri = applies("cap") ? "/orders/{id}" : "/orders/" + number + "/" + i;
                REGISTRY.counter("requests", "uri", uri).increment(); // Planted
            }
        };
    }

    static Request threadLocal() {
        return number -> {
            CONTEXT.get().add(new byte[16 * KIB]); // Planted
            if (applies("remove")) {
                CONTEXT.remove();
            }
        };
    }

    /** The one thread sends fewer mails than come in. */
    static Request backlog() {
        return number -> {
            byte[] mail = new byte[32 * KIB]; // Planted
            MAILER.execute(() -> LockSupport.parkNanos(mail, 4_000_000));
        };
    }

    /** Each call leaves a watchdog asleep until its timeout. */
    static Request virtualThreads() {
        return number -> {
            for (int i = 0; i < 100; i++) {
                Thread watchdog = Thread.startVirtualThread(Heaps::awaitTimeout);
                if (applies("interrupt")) {
                    watchdog.interrupt();
                }
            }
        };
    }

    private static void awaitTimeout() {
        try {
            Thread.sleep(600_000); // Planted
        } catch (InterruptedException answered) {
            // The call has returned in time.
        }
    }
}
