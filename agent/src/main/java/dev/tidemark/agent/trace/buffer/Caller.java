package dev.tidemark.agent.trace.buffer;

import dev.tidemark.internal.tracing.Template;
import org.jspecify.annotations.Nullable;

/** What the engine keeps of one thread. Only that thread uses it, until it has ended. */
public final class Caller {
    /** The arguments of the hit under way. Generated code stores them. */
    public final long[] numbers = new long[Template.MAX_ARGUMENTS];

    public final @Nullable Object[] objects = new Object[Template.MAX_ARGUMENTS];

    public final Thread thread;
    /** Its place in {@link Callers}. */
    final int key;

    public long id;

    /** Whether it is inside the engine, whose own calls are not traced. */
    public boolean busy;

    boolean ended;

    /** The {@code generation} of the options to which the fields below belong. */
    public int generation;

    public int indent;
    public int suspensions;

    @Nullable
    Store store;

    /** The thread's own ring in that store, or null if it shares one. */
    @Nullable
    Ring ring;

    Caller(Thread thread, int key) {
        this.thread = thread;
        this.key = key;
    }

    /**
     * A subclass may override {@code getId}, so the calling thread has to be busy. threadId() came only with Java
     * 19.
     */
    @SuppressWarnings("deprecation")
    public static long idOf(Thread thread) {
        try {
            return thread.getId();
        } catch (RuntimeException overridden) {
            return System.identityHashCode(thread);
        }
    }

    boolean isVirtual() {
        return thread.getClass().getName().equals("java.lang.VirtualThread");
    }

    public String text(int index) {
        return objects[index] instanceof String text ? text : "";
    }
}
