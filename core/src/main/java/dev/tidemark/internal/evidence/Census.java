package dev.tidemark.internal.evidence;

import dev.tidemark.internal.holders.Holders;

/** What was alive in the Java heap at one moment, by a walk, a heap dump or a class histogram. A histogram has no holders. */
public record Census(long millis, Holders holders) {
    /** Whether it got to see the whole heap. Some rows may still be missing if it is in doubt. */
    public boolean isWhole() {
        Holders.Doubt doubt = holders.doubt();
        return doubt == null
                || doubt == Holders.Doubt.MOVED
                || doubt == Holders.Doubt.OUTRUN
                || doubt == Holders.Doubt.DAMAGED;
    }
}
