package dev.tidemark.internal.runtime.hotspot.heap;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import dev.tidemark.internal.runtime.hotspot.structs.JavaThreads;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ToLongFunction;

/** What the compilers are at, and what they have made. */
public final class Compilations {
    /** Nearly every compilation takes less than this. */
    private static final Duration LONG = Duration.ofMillis(100);

    /** In bytecodes. By default the JVM compiles no method of twice this length. */
    private static final long LONG_METHOD = 4_000;

    private static final long LARGE_CODE = 32 * KIB;

    private Compilations() {}

    /** The methods that are being compiled both now and a moment later, the oldest first. */
    public static List<String> lasting(VmStructs structs, Flags flags) {
        Map<Integer, String> first = current(structs, flags);
        LockSupport.parkNanos(first.isEmpty() ? 0 : LONG.toNanos());
        first.entrySet().retainAll(current(structs, flags).entrySet());
        return List.copyOf(first.values());
    }

    /** Of the methods whose compiled code is large, the one that is long, and twice as long as any other, if there is one. */
    public static Optional<String> outstanding(JavaHeap heap) {
        ToLongFunction<Long> length =
                method -> heap.metadata().bytecodes(method).size();
        List<Long> methods = new CodeCache(heap)
                .methodsFrom(LARGE_CODE).stream()
                        .sorted(Comparator.comparingLong(length).reversed())
                        .toList();
        return methods.stream()
                .limit(1)
                .filter(longest -> length.applyAsLong(longest)
                        >= Math.max(LONG_METHOD, methods.size() < 2 ? 0 : 2 * length.applyAsLong(methods.get(1))))
                .map(heap.metadata()::methodName)
                .filter(name -> !name.isEmpty())
                .findFirst();
    }

    /** By the number of each compilation. */
    private static Map<Integer, String> current(VmStructs structs, Flags flags) {
        MemoryReader reader = structs.reader();
        reader.forget();
        Metadata metadata = new Metadata(structs, PageCache.small(reader));
        Map<Integer, String> methods = new TreeMap<>();
        for (JavaThreads.ThreadAddress thread :
                new JavaThreads(structs, flags).list().values()) {
            // Only a compiler's thread has this field, and then it points into that thread's own stack.
            long environment = metadata.word(thread.address(), "CompilerThread::_env");
            long top =
                    metadata.word(thread.address(), metadata.either("JavaThread::_stack_base", "Thread::_stack_base"));
            long task =
                    environment < top && top - environment < 64 * KIB ? metadata.word(environment, "ciEnv::_task") : 0;
            String name = task == 0 ? "" : metadata.methodName(metadata.word(task, "CompileTask::_method"));
            if (!name.isEmpty()) {
                methods.put(metadata.int32(task, "CompileTask::_compile_id"), name);
            }
        }
        return methods;
    }
}
