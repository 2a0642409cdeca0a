package dev.tidemark.agent.trace.buffer;

import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.Template;
import java.util.concurrent.atomic.AtomicInteger;

/** What the buffers need to know of a tracepoint to write its records. */
public class PointLayout {
    private static final AtomicInteger KEYS = new AtomicInteger();

    public final Definition definition;

    /** One of {@link Template}'s letters for each argument. */
    public final String kinds;

    public final boolean hasObjects;

    /** The number that stands for it in a record. */
    final int key = KEYS.getAndIncrement();

    /** The {@link Store#number} of the store whose dictionary has it. */
    volatile int definedIn;

    protected PointLayout(Definition definition, String kinds) {
        this.definition = definition;
        this.kinds = kinds;

        this.hasObjects = kinds.indexOf(Template.TEXT) >= 0;
    }
}
