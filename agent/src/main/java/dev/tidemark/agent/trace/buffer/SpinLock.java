package dev.tidemark.agent.trace.buffer;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A lock that is held only briefly. Its holder never unmounts, so a carrier thread may wait for it too. It is given up
 * by {@code released++} in a finally block, and by no call, since a call may overflow the stack.
 */
final class SpinLock {
    private static final int SPINS = 200;
    private static final long PATIENCE_NANOS = 5_000_000_000L;

    /** A longer gap between two tries was a pause of the waiter's own. */
    private static final long LONGEST_TRY_NANOS = 10_000_000;

    private final AtomicInteger taken = new AtomicInteger();

    volatile int released;

    boolean tryLock() {
        int free = released;
        return taken.compareAndSet(free, free + 1);
    }

    @SuppressWarnings("ThreadPriorityCheck")
    void lock(Caller caller) {
        long waited = 0;
        for (int spins = 0; !tryLock(); spins++) {
            if (spins < SPINS) {
                Thread.onSpinWait();
                continue;
            }
            long start = System.nanoTime();
            if (!caller.isVirtual()) {
                Thread.yield();
            }
            waited += Math.min(LONGEST_TRY_NANOS, System.nanoTime() - start);
            if (waited > PATIENCE_NANOS) {
                throw new UncheckedIOException("a write to the trace file has not ended in 5 s", new IOException());
            }
        }
    }
}
