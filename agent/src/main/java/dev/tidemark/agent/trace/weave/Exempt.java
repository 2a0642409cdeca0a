package dev.tidemark.agent.trace.weave;

import dev.tidemark.agent.trace.buffer.Callers;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What cannot be instrumented, because a hit runs it before it can tell that it is inside itself. */
final class Exempt {

    static final String OUR_PATH = Callers.OUR_PACKAGE.replace('.', '/');
    private static final Set<String> METHODS = Set.of(
            "java/lang/Object.<init>",
            "java/lang/Record.<init>",
            "java/lang/Thread.getId",
            "java/lang/Thread.threadId",
            "java/util/concurrent/atomic/AtomicInteger.compareAndSet");

    /** In these the current thread changes, or is not yet made. */
    private static final List<String> THREAD_SWITCHES = List.of(
            "java/lang/VirtualThread",
            "java/lang/BaseVirtualThread",
            "jdk/internal/vm/Continuation",
            "jdk/internal/vm/StackChunk");

    private Exempt() {}

    static @Nullable String whyNot(String type) {
        if (type.startsWith(OUR_PATH) || type.equals(Bridge.NAME) || type.startsWith("sun/instrument/")) {
            return "it is a part of the engine";
        }
        for (String start : THREAD_SWITCHES) {
            if (type.startsWith(start)) {
                return "the current thread changes inside it";
            }
        }
        return null;
    }

    static @Nullable String whyNot(String type, String method) {
        return METHODS.contains(type + "." + method) ? "the engine needs it" : null;
    }
}
