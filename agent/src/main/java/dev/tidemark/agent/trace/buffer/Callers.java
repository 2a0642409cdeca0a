package dev.tidemark.agent.trace.buffer;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds a thread's {@link Caller}. A ThreadLocal would not do: its code can be traced, and some pools clear it. This calls
 * only native methods and those that {@code Exempt} lists.
 */
@SuppressWarnings("NonAtomicVolatileUpdate")
public final class Callers {
    /** The code under this package is the engine's own, and is neither traced nor shown in a stack. */
    public static final String OUR_PACKAGE = "dev.tidemark.agent.";

    private record Link(Caller caller, @Nullable Link next) {}

    private static final int LEAST = 256;
    private static final SpinLock LOCK = new SpinLock();

    /** A thread looks only for what it put there itself, so it needs no lock to read. */
    private static volatile @Nullable Link[] table = new Link[LEAST];

    private static int count;

    private Callers() {}

    @SuppressWarnings({"deprecation", "ReferenceEquality"})
    public static Caller current() {
        Thread thread = Thread.currentThread();
        // The hash is slow for a thread that another joins, but a subclass may have its own getId().
        int key = thread.getClass() == Thread.class ? (int) thread.getId() : System.identityHashCode(thread);
        @Nullable Link[] links = table;
        for (Link link = links[key & (links.length - 1)]; link != null; link = link.next) {
            if (link.caller.thread == thread) {
                return link.caller;
            }
        }
        return add(thread, key);
    }

    private static Caller add(Thread thread, int key) {
        Caller caller = new Caller(thread, key);
        boolean crowded;
        while (!LOCK.tryLock()) {}
        try {
            link(table, caller);
            crowded = ++count == table.length;
        } finally {
            LOCK.released++;
        }
        caller.busy = true;
        try {
            caller.id = Caller.idOf(thread);
            if (crowded) {
                sweep();
            }
        } finally {
            caller.busy = false;
        }
        return caller;
    }

    /** A link is whole before another thread can see it, since its fields are final. */
    private static void link(@Nullable Link[] links, Caller caller) {
        int at = caller.key & (links.length - 1);
        links[at] = new Link(caller, links[at]);
    }

    /** Forgets the threads that have ended, and frees their rings. The calling thread is busy. */
    public static void sweep() {
        for (Link first : table) {
            for (Link link = first; link != null; link = link.next) {
                link.caller.ended = !link.caller.thread.isAlive();
            }
        }
        while (!LOCK.tryLock()) {}
        try {
            int left = 0;
            for (Link first : table) {
                for (Link link = first; link != null; link = link.next) {
                    left += link.caller.ended ? 0 : 1;
                }
            }
            @Nullable Link[] links = new Link[Math.max(LEAST, 4 * Integer.highestOneBit(left))];
            for (Link first : table) {
                for (Link link = first; link != null; link = link.next) {
                    Ring ring = link.caller.ring;
                    if (!link.caller.ended) {
                        link(links, link.caller);
                    } else if (ring != null) {
                        ring.abandon();
                    }
                }
            }
            count = left;
            table = links;
        } finally {
            LOCK.released++;
        }
    }

    /** Forgets every thread, so that none of the program's objects is kept alive once tracing is off. */
    public static void forgetAll() {
        @Nullable Link[] none = new Link[LEAST];
        while (!LOCK.tryLock()) {}
        count = 0;
        table = none;
        LOCK.released++;
    }

    /**
     * Returns the calling thread's state. It is null inside the engine, and where no stack or heap is left to find it.
     */
    public static @Nullable Caller idle() {
        try {
            Caller caller = current();
            return caller.busy ? null : caller;
        } catch (VirtualMachineError exhausted) {
            return null;
        }
    }

    /** Runs the engine's own work, so that none of it is traced. */
    public static <T> T untraced(Supplier<T> work) {
        Caller caller = current();
        boolean was = caller.busy;
        caller.busy = true;
        try {
            return work.get();
        } finally {
            caller.busy = was;
        }
    }

    public static Thread startDaemon(String name, Runnable work) {
        Thread thread = new Thread(
                null,
                () -> {
                    current().busy = true;
                    work.run();
                },
                name,
                0,
                false);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        thread.start();
        return thread;
    }
}
