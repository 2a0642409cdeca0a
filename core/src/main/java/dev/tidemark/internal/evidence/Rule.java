package dev.tidemark.internal.evidence;

import java.util.Locale;

/** The rule that made a finding. The ids are a contract, in JSON, recordings and metrics. */
public enum Rule {
    GROWTH,
    ORPHANED,
    LARGE,
    CACHE,
    AWAITING_GC,
    RETAINED,
    HUGE_PAGES,
    SPIKE,
    LIMIT,
    EXHAUSTION,
    DEATH;

    public String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** The rule that gives this verdict most often. It stands in for the one that an older recording did not keep. */
    public static Rule usualFor(Verdict verdict) {
        return switch (verdict) {
            case LEAK -> GROWTH;
            case SUSPECT -> LARGE;
            case SIZING -> LIMIT;
            case AWAITING_GC -> AWAITING_GC;
            case RETAINED -> RETAINED;
            case CACHE -> CACHE;
            case SPIKE -> SPIKE;
        };
    }
}
