package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;

/**
 * A full heap against a container's limit.
 *
 * @param rest all else that the limit has to hold
 * @param tables the part of the rest that is the collector's tables
 */
record HeapFit(long max, long rest, long tables, long limit) {
    private static final long STEP = 16 * MIB;

    /** The collector's tables grow with the heap, by about this fraction of it. */
    private static final long TABLES_DIVISOR = 25;

    String fix() {
        return fix("limit");
    }

    /** A twentieth of the limit stays free, for the kernel and for what comes and goes. */
    String fix(String limitName) {
        long room = limit - limit / 20 - (rest - tables);
        long fits = room / (TABLES_DIVISOR + 1) * TABLES_DIVISOR / STEP * STEP;
        long needed = Sizes.alignUp((max + rest + Math.max(0, max / TABLES_DIVISOR - tables)) / 19 * 20, STEP);
        return "Fix: " + (fits >= 2 * STEP ? "-Xmx" + fits / MIB + "m, if the live data fits in that, or " : "") + "a "
                + limitName + " of " + Sizes.of(needed) + ".";
    }
}
