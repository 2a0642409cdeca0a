package dev.tidemark.subjects;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Makes the JVM take malloc for itself, and starts child processes. */
final class JvmSteps {
    private static final List<Process> helpers = new ArrayList<>();
    private static int interned;

    private JvmSteps() {}

    static void addTo(Map<String, Subject.Step> steps) {
        steps.put("monitors", words -> inflate(words.number(0)));
        steps.put("interned", words -> intern(words.number(0), !words.has("dropped")));
        steps.put("jni-references", words -> refer(words.number(0)));
        steps.put("jni-locals", words -> referLocally(words.number(0)));
        steps.put("attached-threads", words -> attachThreads(words.number(0), words.has("detached")));
        steps.put("library-copies", words -> loadCopies(Paths.get(words.text(0)), words.number(1)));
        steps.put(
                "file",
                words -> Files.write(
                                Files.createTempFile(Paths.get(words.text(0)), "download", ""), new byte[Subject.MIB])
                        .toFile()
                        .length());
        steps.put("cross-references", words -> crossReference(words.number(0)));
        steps.put("huge-method", words -> hugeMethod(Paths.get(words.text(0)), steps));
        steps.put("helper", words -> startHelper());
        steps.put("brief-helper", words -> new ProcessBuilder("true").start().waitFor());
    }

    /** A wait gives an object a monitor on every JDK, and an interrupt ends it at once. */
    @SuppressWarnings("WaitNotInLoop")
    private static long inflate(int count) {
        long ended = 0;
        for (int i = 0; i < count; i++) {
            Object ticket = new Object();
            synchronized (ticket) {
                try {
                    Thread.currentThread().interrupt();
                    ticket.wait();
                } catch (InterruptedException expected) {
                    ended++;
                }
            }
        }
        return ended;
    }

    private static long intern(int count, boolean kept) {
        String[] names = new String[count];
        for (int i = 0; i < count; i++) {
            names[i] = Integer.toString(interned++, Character.MAX_RADIX).intern();
        }
        if (kept) {
            Subject.keep(names);
        }
        return interned;
    }

    private static long refer(int count) {
        for (int i = 0; i < count; i++) {
            Holdings.keepGlobally(helpers);
        }
        return count;
    }

    /** Native code makes the references, the last of which is to 20 MiB of heap, and then waits in Java for good. */
    private static long referLocally(int count) throws InterruptedException {
        CountDownLatch made = new CountDownLatch(1);
        Runnable wait = () -> {
            made.countDown();
            while (true) {
                LockSupport.park();
            }
        };
        new Thread(() -> referAndCall(count, 20 * Subject.MIB, wait), "events").start();
        made.await();
        return count;
    }

    private static native void referAndCall(int count, int bytes, Runnable task);

    /** Runs native threads, one after the other, that attach to the JVM and end. */
    private static native long attachThreads(int count, boolean detach);

    private static long loadCopies(Path folder, int count) throws IOException {
        byte[] library = Files.readAllBytes(Paths.get(System.getProperty("planted")));
        for (int i = 0; i < count; i++) {
            System.load(Files.write(Files.createTempFile(folder, "libunpacked", ".so"), library)
                    .toString());
        }
        return count;
    }

    /** Old objects that point all over the heap, among garbage, so that G1 wants a remembered set for each region. */
    private static long crossReference(int count) throws InterruptedException {
        Object[][] nodes = new Object[count][];
        for (int i = 0; i < count; i++) {
            nodes[i] = new Object[12];
        }
        JavaSteps.collect();
        Random random = new Random(1);
        for (int i = 0; i < count; i += 2) {
            nodes[i + 1] = nodes[i];
            for (int slot = 0; slot < nodes[i].length; slot++) {
                nodes[i][slot] = nodes[2 * random.nextInt(count / 2)];
            }
        }
        Subject.keep(nodes);
        return count;
    }

    /** Generates a method that takes C2 over 100 MiB to compile, and adds the step {@code score}, which calls it. */
    private static long hugeMethod(Path folder, Map<String, Subject.Step> steps)
            throws IOException, InterruptedException, ReflectiveOperationException {
        StringBuilder source = new StringBuilder(
                "public class Rules { public static int score(int[] f, int x) { int a = 0, b = 1, c = 2, d = 3;");
        for (int rule = 1; rule <= 520; rule++) {
            source.append(
                    "if (((x = x * 31 + N) & 256) != 0) { a += f[(b + N) & 63]; c ^= a; } else { b += f[(d + N) & 63]; d ^= b + c; }"
                            .replace("N", String.valueOf(rule)));
        }
        Path file = Files.write(
                folder.resolve("Rules.java"),
                source.append("return a + b + c + d; } }").toString().getBytes(UTF_8));
        new ProcessBuilder(
                        Paths.get(System.getProperty("java.home").replaceFirst("/jre$", ""), "bin", "javac")
                                .toString(),
                        file.toString())
                .start()
                .waitFor();
        Method score = new URLClassLoader(new URL[] {folder.toUri().toURL()})
                .loadClass("Rules")
                .getMethod("score", int[].class, int.class);
        steps.put("score", words -> {
            long sum = 0;
            for (int i = 0; i < words.number(0); i++) {
                sum += (Integer) score.invoke(null, new int[64], i * 0x9E3779B9);
            }
            return sum;
        });
        return 0;
    }

    /** A shell starts the helper, which holds a line of 4 MiB, and ends with its input. */
    private static long startHelper() throws IOException {
        Process helper = new ProcessBuilder("sh", "-c", "sort; true").start();
        helper.getOutputStream().write(new byte[4 * Subject.MIB]);
        helper.getOutputStream().flush();
        helpers.add(helper);
        return helpers.size();
    }
}
