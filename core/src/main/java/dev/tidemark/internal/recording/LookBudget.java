package dev.tidemark.internal.recording;

import static dev.tidemark.internal.base.Sizes.MIB;

/** When a recording takes its next ledger. Times are milliseconds. */
public final class LookBudget {
    /** A look is followed by a rest this many times as long. */
    private static final int REST = 150;

    private static final long LEAST_REST = 5_000;

    /** Looks that a jump of RSS calls for take this share of the time, and can save up. */
    private static final int JUMP_REST = 300;

    private static final long MOST_SAVED = 3_000;
    private static final long LEAST_JUMP = 16 * MIB;

    private long ended = Long.MIN_VALUE / 2;
    private long cost;
    private long lastCost = Long.MAX_VALUE;
    private long rss;
    private long highest;
    private long saved = MOST_SAVED;

    /** A new high is worth a look whatever is saved, since it may be the last before a kill. */
    public boolean due(long now, long rssNow) {
        long rested = now - ended;
        // A short recording needs more than its first look.
        return rested >= Math.min(Math.max(LEAST_REST, REST * cost), Math.max(now / 2, Math.max(1_000, 10 * cost)))
                || (rested >= 2 * cost && rssNow - highest >= Math.max(LEAST_JUMP, highest / 20))
                || (rested >= 2 * cost
                        && Math.abs(rssNow - rss) >= Math.max(LEAST_JUMP, rss / 10)
                        && saved + rested / JUMP_REST > 0);
    }

    public void looked(long start, long end, long rssThen) {
        boolean early = start - ended < REST * cost;
        saved = Math.min(MOST_SAVED, saved + (start - ended) / JUMP_REST) - (early ? end - start : 0);
        // One slow look is a stall of the JVM, which costs us nothing.
        cost = Math.min(end - start, lastCost);
        lastCost = end - start;
        ended = end;
        rss = rssThen;
        highest = Math.max(highest, rssThen);
    }
}
