package dev.tidemark.agent;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts a category's blocks and its address space, each with its peak. No method takes a lock unless it sets a new
 * peak.
 */
final class Counters {
    private final AtomicLong used = new AtomicLong();
    private final AtomicLong count = new AtomicLong();
    private final AtomicLong reserved = new AtomicLong();
    private final AtomicLong committed = new AtomicLong();
    private final AtomicLong peakReserved = new AtomicLong();
    private final AtomicLong peakCommitted = new AtomicLong();
    private volatile long peakUsed;
    private long countAtPeak;

    /** Only a total that is strictly higher is a new peak. */
    void addBlocks(long bytes, int blocks) {
        long countNow = count.addAndGet(blocks);
        long usedNow = used.addAndGet(bytes);
        if (usedNow > peakUsed) {
            raise(usedNow, countNow);
        }
    }

    private synchronized void raise(long usedNow, long countNow) {
        if (usedNow > peakUsed) {
            peakUsed = usedNow;
            countAtPeak = countNow;
        }
    }

    void addReserved(long bytes) {
        peakReserved.accumulateAndGet(reserved.addAndGet(bytes), Math::max);
    }

    void addCommitted(long bytes) {
        peakCommitted.accumulateAndGet(committed.addAndGet(bytes), Math::max);
    }

    /** A figure is raised a moment before its peak is, so the larger of the two counts as the peak. */
    synchronized MemoryCategory.Totals read() {
        long blocks = used.get();
        long nowReserved = blocks + reserved.get();
        long nowCommitted = blocks + committed.get();
        return new MemoryCategory.Totals(
                nowReserved,
                nowCommitted,
                count.get(),
                Math.max(nowReserved, peakUsed + peakReserved.get()),
                Math.max(nowCommitted, peakUsed + peakCommitted.get()),
                countAtPeak);
    }
}
