package dev.tidemark.agent.trace.hit;

import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.agent.trace.buffer.Store;
import dev.tidemark.internal.tracing.Destination;
import dev.tidemark.internal.tracing.options.Setup;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Takes a hit to its destinations. The calling thread is busy, and has the arguments. */
public final class Hits {
    private static final int MINIMAL = Destination.MINIMAL.bit();
    private static final int MAXIMAL = Destination.MAXIMAL.bit();
    private static final int COUNT = Destination.COUNT.bit();
    private static final int EXCEPTION = Destination.EXCEPTION.bit();
    private static final int EXTERNAL = Destination.EXTERNAL.bit();
    static final int PRINT = Destination.PRINT.bit();
    private static final int TRIGGER = Destination.TRIGGER.bit();
    public static final int BUFFERED = MINIMAL | MAXIMAL | EXCEPTION;
    static final int SHOWN = BUFFERED | PRINT | EXTERNAL;

    public static volatile InForce inForce = InForce.of(Setup.OFF, 0, null);
    public static volatile boolean suspended;

    /** Counts the hits that were dropped for lack of stack, heap or standard error. */
    public static final AtomicLong DROPPED = new AtomicLong();

    /** Set by a hit that failed, until the engine has gone off for it. */
    public static volatile @Nullable String failure;

    private Hits() {}

    public static void hit(Tracepoint point, Caller caller) {
        int bits = point.bits;
        if ((bits & TRIGGER) == 0) {
            log(point, caller, bits);
        } else {
            hitWithTriggers(point, caller, bits);
        }
    }

    /**
     * Writes one or two numbers, if the thread's own ring is the only destination and has room. Otherwise it does nothing.
     *
     * @param known the number of the store that knows what the first of them stands for
     */
    public static boolean bufferNumbers(
            Tracepoint point, Caller caller, int known, int count, long first, long second) {
        InForce now = inForce;
        Store store = now.store();
        return point.bits == MAXIMAL
                && store != null
                && store.number == known
                && caller.generation == now.generation()
                && isLogging(caller, now)
                && store.writeNumbers(point, caller, count, first, second);
    }

    private static boolean isLogging(Caller caller, InForce now) {
        return !suspended && caller.suspensions <= now.threadCount() && failure == null;
    }

    /** An action that several triggers ask for runs once. */
    private static void hitWithTriggers(Tracepoint point, Caller caller, int bits) {
        int due = 0;
        for (Armed trigger : point.triggers) {
            due |= trigger.onHit(caller);
        }
        TriggerActions.before(due, caller);
        log(point, caller, bits);
        TriggerActions.after(due, caller, bits, point.definition.name());
    }

    static InForce inForceFor(Caller caller) {
        InForce now = inForce;
        if (caller.generation != now.generation()) {
            caller.generation = now.generation();
            caller.indent = 0;
            caller.suspensions = 0;
        }
        return now;
    }

    static void log(Tracepoint point, Caller caller, int bits) {
        InForce now = inForceFor(caller);
        if (!isLogging(caller, now)) {
            return;
        }
        Store store = now.store();
        long time = (bits & BUFFERED) == 0 ? 0 : System.nanoTime();
        if ((bits & (MINIMAL | MAXIMAL)) != 0 && store != null) {
            store.write(point, caller, time, (bits & MAXIMAL) == 0);
        }
        if ((bits & ~(MINIMAL | MAXIMAL)) != 0) {
            logElsewhere(point, caller, bits, now, time);
        }
    }

    private static void logElsewhere(Tracepoint point, Caller caller, int bits, InForce now, long time) {
        if ((bits & COUNT) != 0) {
            point.count.increment();
        }
        if ((bits & PRINT) != 0) {
            Printer.print(point, caller, now.indents());
        }
        if ((bits & EXTERNAL) != 0) {
            Listeners.tell(point, caller);
        }
        Store store = now.store();
        if ((bits & EXCEPTION) != 0 && store != null) {
            store.writeException(point, caller, time);
        }
    }

    /** Notes a failure inside a hit, which the program must never see. */
    public static void failed(Throwable cause) {
        if (cause instanceof StackOverflowError || cause instanceof OutOfMemoryError) {
            DROPPED.incrementAndGet();
        } else if (failure == null) {
            failure = cause instanceof UncheckedIOException disk ? String.valueOf(disk.getMessage()) : cause.toString();
        }
    }
}
