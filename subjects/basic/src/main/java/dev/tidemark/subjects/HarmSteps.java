package dev.tidemark.subjects;

import com.sun.management.OperatingSystemMXBean;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntToLongFunction;
import java.util.stream.Collectors;

/** What is hard on a tool inside the JVM: every kind of frame, the end of a stack, and classes that go away. */
public final class HarmSteps {
    private static String callers = "";
    private static Shape shape = new Shape();

    private HarmSteps() {}

    static void addTo(Map<String, Subject.Step> steps) {
        steps.put("frames", words -> frames(words.number(0), words.number(1), words.has("deoptimized")));
        steps.put("virtual-frames", words -> onVirtualThread(words.number(0)));
        steps.put("stack-end", words -> nearStackEnd(words.number(0)));
        steps.put("unloading", words -> unload(words.number(0)));
        steps.put("hold-mappings", words -> holdMappings(words.number(0)));
        steps.put("map-and-unmap", words -> mapAndUnmap(words.number(0)));
        steps.put("burst-and-die", words -> burstAndDie(words.number(0), words.number(1)));
        steps.put("virtual-cpu", words -> cpuOfVirtualThreads(words.number(0)));
        steps.put("call", words -> call(words.text(0), words.text(1), words.text(2)));
        steps.put("nulls", words -> dereferenceNulls(words.number(0)));
        steps.put("signals", words -> raiseSignals(words.number(0)));
    }

    /** The JVM learns of each by a SIGSEGV, at least until the method is compiled. */
    private static long dereferenceNulls(int count) {
        long caught = 0;
        for (Shape missing : new Shape[count]) {
            try {
                ThreadSteps.sink = missing.toString();
            } catch (NullPointerException expected) {
                caught++;
            }
        }
        return caught;
    }

    /** While this has no subclass, a compiler inlines its method, and has to undo that when one is loaded. */
    static class Shape {
        int corners() {
            return 0;
        }
    }

    static final class Square extends Shape {
        @Override
        int corners() {
            return 4;
        }
    }

    /** Runs a chain of calls many times, then allocates at its end, and prints the frames that Java itself sees there. */
    private static long frames(int warmUps, int size, boolean deoptimized) {
        for (int i = 0; i <= warmUps; i++) {
            outer(i == warmUps ? size : 0, deoptimized);
        }
        System.out.println("value " + callers);
        return 0;
    }

    private static long outer(int size, boolean deoptimized) {
        int corners = shape.corners();
        return corners + inner(size, deoptimized);
    }

    private static long inner(int size, boolean deoptimized) {
        long sum = 0;
        for (int i = 0; i < 2; i++) {
            sum += outOfLine(i * size, deoptimized);
        }
        return sum;
    }

    /** The tests keep this from being inlined, so that its rare branch leaves its callers compiled. */
    private static long outOfLine(int size, boolean deoptimized) {
        if (size > 0) {
            if (deoptimized) {
                shape = square();
            }
            callBack(() -> allocate(noteCallers(size)));
        }
        return size;
    }

    private static Shape square() {
        try {
            return Class.forName(HarmSteps.class.getName() + "$Square")
                    .asSubclass(Shape.class)
                    .getDeclaredConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException missing) {
            throw new LinkageError("no square", missing);
        }
    }

    private static int noteCallers(int size) {
        callers = Arrays.stream(new Throwable().getStackTrace())
                .skip(1)
                .filter(frame -> frame.getClassName().startsWith("dev.tidemark."))
                .map(frame -> frame.getClassName() + "." + frame.getMethodName()
                        + (frame.getLineNumber() > 0 ? ":" + frame.getLineNumber() : ""))
                .collect(Collectors.joining(" "));
        return size;
    }

    private static ExecutorService virtualThreads() throws ReflectiveOperationException {
        return (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    }

    /** The process's nanoseconds of CPU for this many thousands of threads, each of which is mounted five times. */
    @SuppressWarnings("ThreadPriorityCheck") // A yield is the cheapest way to unmount.
    private static long cpuOfVirtualThreads(int thousands) throws Exception {
        ExecutorService executor = virtualThreads();
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        Callable<Integer> task = () -> {
            for (int i = 0; i < 4; i++) {
                Thread.yield();
            }
            return 0;
        };
        long before = system.getProcessCpuTime();
        for (int i = 0; i < thousands; i++) {
            executor.invokeAll(Collections.nCopies(1_000, task));
        }
        return system.getProcessCpuTime() - before;
    }

    private static long onVirtualThread(int size) throws Exception {
        return virtualThreads()
                .submit(() -> {
                    Thread.sleep(1);
                    return frames(0, size, false);
                })
                .get();
    }

    /** Defined anew for each allocation. */
    public static final class Disposable implements IntToLongFunction {
        @Override
        public long applyAsLong(int size) {
            return allocate(size);
        }
    }

    private static final class DisposableLoader extends ClassLoader {
        IntToLongFunction define(byte[] bytes) throws ReflectiveOperationException {
            return defineClass(null, bytes, 0, bytes.length)
                    .asSubclass(IntToLongFunction.class)
                    .getConstructor()
                    .newInstance();
        }
    }

    private static byte[] classFile(String name) throws IOException {
        try (InputStream in = Objects.requireNonNull(HarmSteps.class.getResourceAsStream(name))) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return bytes;
        }
    }

    /** Each class allocates once and is unloaded by the collection that follows. The last blocks are kept. */
    private static long unload(int classes) throws IOException, ReflectiveOperationException {
        byte[] bytes = classFile("HarmSteps$Disposable.class");
        long[] blocks = new long[64];
        for (int i = 0; i < classes; i++) {
            free(blocks[i % blocks.length]);
            blocks[i % blocks.length] = new DisposableLoader().define(bytes).applyAsLong(Subject.MIB);
            System.gc();
        }
        return classes;
    }

    /** Public, since a class of another loader calls it. */
    public static native long allocate(int size);

    private static native void free(long block);

    private static native void callBack(Runnable task);

    /** Calls every kind of hook with this many bytes of stack left, and returns the number of blocks that it keeps. */
    private static native long nearStackEnd(int left);

    private static native long holdMappings(int count);

    private static native long mapAndUnmap(int times);

    /** Allocates a MiB each time that this many microseconds have passed, and is killed with the last. */
    private static native long burstAndDie(int blocks, int pace);

    /** Aborts if one of them is not delivered. */
    private static native long raiseSignals(int count);

    private static native long call(String library, String function, String argument);
}
