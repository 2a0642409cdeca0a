package dev.tidemark.agent.trace;

import dev.tidemark.internal.model.trace.Template;
import org.jspecify.annotations.Nullable;

/** What the engine keeps of one thread. Only that thread uses it, until it has ended. */
public final class Caller {
    /** The arguments of the hit under way. Generated code stores them. */
    public final long[] numbers = new long[Template.MAX_ARGUMENTS];

    public final @Nullable Object[] objects = new Object[Template.MAX_ARGUMENTS];

    final Thread thread;
    final long id;

    /** Whether it is inside the engine, whose own calls are not traced. */
    boolean busy;

    boolean ended;

    /** The run that the rest belongs to. */
    int generation;

    int indent;
    int suspensions;

    @Nullable
    Store store;

    /** Its own in that store, or null if it shares one. */
    @Nullable
    Ring ring;

    Caller(Thread thread, long id) {
        this.thread = thread;
        this.id = id;
    }

    boolean isVirtual() {
        return thread.getClass().getName().equals("java.lang.VirtualThread");
    }

    String text(int index) {
        return objects[index] instanceof String text ? text : "";
    }
}
