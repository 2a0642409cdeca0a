package dev.tidemark.agent.trace.hit;

import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.internal.tracing.options.Action;
import dev.tidemark.internal.tracing.options.Trigger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A trigger, with its counts across all threads. A set of actions is an int, with a bit for each. */
public final class Armed {
    public final Trigger trigger;
    private final AtomicLong hits = new AtomicLong();
    private final AtomicLong fired = new AtomicLong();

    public Armed(Trigger trigger) {
        this.trigger = trigger;
    }

    @SuppressWarnings("EnumOrdinal")
    static int bit(Action action) {
        return 1 << action.ordinal();
    }

    int onHit(Caller caller) {
        if (trigger.on() instanceof Trigger.NativeMemory threshold && threshold.bytes() != caller.numbers[1]) {
            return 0;
        }
        return due(hits.incrementAndGet() > trigger.delay(), trigger.action());
    }

    /** As in OpenJ9, an action that follows the logging fires at the entry that ends the delay, and the others one later. */
    public int onEntry() {
        long entries = hits.incrementAndGet();
        Action action = trigger.action();
        return due(
                (action != null && action.comesFirst()) ? entries > trigger.delay() : entries >= trigger.delay(),
                action);
    }

    public int onExit() {
        return due(hits.get() >= trigger.delay(), trigger.exitAction());
    }

    private int due(boolean delayed, @Nullable Action action) {
        return delayed && action != null && (trigger.count() < 0 || fired.getAndIncrement() < trigger.count())
                ? bit(action)
                : 0;
    }
}
