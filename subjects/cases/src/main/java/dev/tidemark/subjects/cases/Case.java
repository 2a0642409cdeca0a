package dev.tidemark.subjects.cases;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs {@code CLASS.METHOD RATE [REMEDY]}. The method sets a case up and returns its request, which is then served RATE times
 * a second. After a warm-up this prints {@code ready}, and answers each line of its input with the number of requests so far.
 *
 * <p>In each method, the comment "Planted" marks a line that a finding has to name.
 */
public final class Case {
    static final int KIB = 1024;
    static final int MIB = 1024 * KIB;

    private static final long SECOND = 1_000_000_000;
    private static final List<Object> KEPT = new ArrayList<>();
    private static final Random RANDOM = new Random(1);

    private static String remedy = "";

    interface Request {
        void serve(int number) throws Exception;
    }

    private Case() {}

    /** Whether this run is the twin that applies this remedy. */
    static boolean applies(String name) {
        return remedy.equals(name);
    }

    /** Keeps an object from the collector, as a cache or a list of sessions does. A twin that closes it has no more use for it. */
    static void keep(Object object) {
        if (!applies("close")) {
            KEPT.add(object);
        }
    }

    /** The twin "close" closes the object, and the fault leaves it open. */
    static void closeInTwin(AutoCloseable object) throws Exception {
        if (applies("close")) {
            object.close();
        }
    }

    static byte[] noise(int size) {
        byte[] bytes = new byte[size];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static Path folder() throws IOException {
        return Files.createTempDirectory("case");
    }

    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            System.err.println("failed: " + failure + ", from " + failure.getCause());
            Runtime.getRuntime().halt(1);
        });
        String[] name = arguments[0].split("\\.");
        int rate = Integer.parseInt(arguments[1]);
        remedy = arguments.length > 2 ? arguments[2] : "";
        Request request = (Request) Class.forName(Case.class.getPackageName() + "." + name[0])
                .getDeclaredMethod(name[1])
                .invoke(null);
        AtomicLong served = new AtomicLong();
        new Thread(() -> answer(served), "input").start();
        long due = System.nanoTime();
        for (int number = 0; ; number++) {
            request.serve(number);
            if (served.incrementAndGet() == rate) {
                System.out.println("ready");
            }
            // After a delay it catches up a little, but never in a burst.
            due = Math.max(due + SECOND / rate, System.nanoTime() - SECOND / 10);
            LockSupport.parkNanos(due - System.nanoTime());
        }
    }

    private static void answer(AtomicLong served) {
        new BufferedReader(new InputStreamReader(System.in, UTF_8))
                .lines()
                .forEach(line -> System.out.println("ok " + served));
        Runtime.getRuntime().halt(0);
    }
}
