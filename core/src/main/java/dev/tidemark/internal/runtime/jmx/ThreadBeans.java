package dev.tidemark.internal.runtime.jmx;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.ThreadKind;
import dev.tidemark.Usage;
import dev.tidemark.VmThread;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Java threads as {@code ThreadMXBean} has them. They come without the kernel's id and times. */
public record ThreadBeans(Beans beans) {
    static final String BEAN = ManagementFactory.THREAD_MXBEAN_NAME;

    private static final int BATCH = 250;

    /** The JVM builds each answer on its own heap, at about this much for each frame. */
    private static final long FRAME_BYTES = KIB;

    /** The number of frames that a stack is assumed to have, where all of it has to be asked for. */
    private static final int DEEPEST = 1024;

    private static final Duration HEAP_WALK = Duration.ofSeconds(60);

    public long[] ids() {
        return beans.get(BEAN, "AllThreadIds").raw("AllThreadIds") instanceof long[] ids ? ids : new long[0];
    }

    public long[] deadlocked() {
        return beans.invoke(Beans.PATIENCE, BEAN, "findDeadlockedThreads") instanceof long[] ids ? ids : new long[0];
    }

    /** With no stack and no locks held, this needs no safepoint. */
    public List<VmThread> withoutStacks(long[] ids) {
        return inBatches(ids, BATCH, batch -> beans.invoke(Beans.PATIENCE, BEAN, "getThreadInfo", batch, 0), 0);
    }

    /**
     * An answer takes at most a quarter of the JVM's free heap, so that asking cannot make it run out. JDK 8 has no way to
     * ask for locks and fewer frames. Each request for synchronizers walks the heap, so those go in as few as there is room for.
     */
    public List<VmThread> read(long[] ids, int depth, boolean synchronizers, boolean limitsDepth) {
        Usage heap = new MemoryBeans(beans).heap();
        long free = Objects.requireNonNullElse(heap.max(), heap.committed()) - heap.used();
        long room = Math.max(DEEPEST, free / 4 / FRAME_BYTES);
        int frames = (int) Math.max(1, Math.min(depth, room));
        long fitting = room / (limitsDepth ? frames + 1 : DEEPEST);
        return inBatches(
                ids,
                (int) Math.max(1, Math.min(fitting, synchronizers ? ids.length : BATCH)),
                batch -> beans.invoke(
                        synchronizers ? HEAP_WALK : Beans.PATIENCE,
                        BEAN,
                        "getThreadInfo",
                        limitsDepth
                                ? new Object[] {batch, true, synchronizers, frames}
                                : new Object[] {batch, true, synchronizers}),
                depth);
    }

    private static List<VmThread> inBatches(long[] ids, int size, Function<long[], @Nullable Object> ask, int depth) {
        List<VmThread> threads = new ArrayList<>();
        for (int from = 0; from < ids.length; from += size) {
            BeanValues.all(ask.apply(Arrays.copyOfRange(ids, from, Math.min(ids.length, from + size))))
                    .forEach(info -> threads.add(thread(info, depth)));
        }
        return threads;
    }

    /**
     * Returns allocated bytes by thread id, or none while the JVM has the count switched off. It needs no safepoint.
     */
    public Map<Long, Long> allocated(long[] ids) {
        Map<Long, Long> allocated = new HashMap<>();
        if (ids.length > 0
                && beans.invoke(Beans.PATIENCE, BEAN, "getThreadAllocatedBytes", (Object) ids)
                        instanceof long[] bytes) {
            for (int i = 0; i < Math.min(ids.length, bytes.length); i++) {
                if (bytes[i] >= 0) {
                    allocated.put(ids[i], bytes[i]);
                }
            }
        }
        return allocated;
    }

    private static VmThread thread(BeanValues info, int depth) {
        List<VmThread.Lock> held = Stream.of("lockedMonitors", "lockedSynchronizers")
                .flatMap(item -> BeanValues.all(info.raw(item)).stream())
                .map(ThreadBeans::lock)
                .toList();
        BeanValues awaited = info.composite("lockInfo");
        return new VmThread(
                info.text("threadName"),
                ThreadKind.JAVA,
                info.number("threadId"),
                null,
                info.constant("threadState", Thread.State.class),
                info.on("inNative"),
                BeanValues.all(info.raw("stackTrace")).stream()
                        .limit(depth)
                        .map(ThreadBeans::frame)
                        .toList(),
                held,
                awaited == null ? null : lock(awaited),
                info.known("lockOwnerId"),
                info.optionalText("lockOwnerName"),
                new VmThread.Contention(
                        info.number("blockedCount"),
                        millis(info.known("blockedTime")),
                        info.number("waitedCount"),
                        millis(info.known("waitedTime")),
                        null),
                null,
                null,
                null);
    }

    private static VmThread.Lock lock(BeanValues lock) {
        Long depth = lock.known("lockedStackDepth");
        return new VmThread.Lock(
                lock.text("className"), (int) lock.number("identityHashCode"), depth == null ? null : depth.intValue());
    }

    private static StackTraceElement frame(BeanValues frame) {
        return new StackTraceElement(
                frame.text("className"), frame.text("methodName"), frame.optionalText("fileName"), (int)
                        frame.number("lineNumber"));
    }

    private static @Nullable Duration millis(@Nullable Long millis) {
        return millis == null ? null : Duration.ofMillis(millis);
    }
}
