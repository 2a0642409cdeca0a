package dev.tidemark.agent.trace;

import java.util.concurrent.atomic.AtomicInteger;

/** For what is held briefly. Its holder never unmounts, so a carrier thread may wait for it too. */
final class SpinLock {
    private static final int SPINS = 200;

    private final AtomicInteger state = new AtomicInteger();

    boolean tryLock() {
        return state.compareAndSet(0, 1);
    }

    @SuppressWarnings("ThreadPriorityCheck")
    void lock(Caller caller) {
        for (int spins = 0; !tryLock(); spins++) {
            if (spins < SPINS || caller.isVirtual()) {
                Thread.onSpinWait();
            } else {
                Thread.yield();
            }
        }
    }

    void unlock() {
        state.setRelease(0);
    }
}
