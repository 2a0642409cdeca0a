package dev.tidemark.internal.evidence;

import java.util.Locale;

/** What a finding amounts to, most urgent first. */
public enum Verdict {
    /** Seen to grow, or lost for good. */
    LEAK,
    /** Large in one look. */
    SUSPECT,
    SIZING,
    AWAITING_GC,
    RETAINED,
    CACHE,
    SPIKE;

    public String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
