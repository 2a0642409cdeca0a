package dev.tidemark.internal.runtime.hotspot.heap;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds what a thread runs, inside the wrappers that the JDK's threads and executors put around it. */
public final class ThreadTasks {
    private static final List<String> WRAPPING_FIELDS =
            List.of("target", "holder", "task", "val$task", "callable", "runnable", "fn");
    private static final int MAX_WRAPPERS = 8;

    private ThreadTasks() {}

    /** The class of the task, or null if the thread has none. */
    public static @Nullable JavaClass of(JavaHeap heap, long thread) {
        long continuation = heap.field(thread, "cont");
        boolean virtual = heap.field(thread, "scheduler") != 0;
        long outer = virtual ? continuation : thread;
        long task = 0;
        for (int i = 0; i < MAX_WRAPPERS; i++) {
            long inner = wrapped(heap, task == 0 ? outer : task);
            if (inner == 0) {
                break;
            }
            task = inner;
        }
        JavaClass type = task == 0 ? null : heap.classOf(task);
        return type == null || type.name().equals("java.lang.Thread$FieldHolder") ? null : type;
    }

    /** Only the fields of the JDK's own classes are found. */
    private static long wrapped(JavaHeap heap, long object) {
        return WRAPPING_FIELDS.stream()
                .mapToLong(field -> heap.field(object, field))
                .filter(inner -> inner != 0)
                .findFirst()
                .orElse(0);
    }
}
