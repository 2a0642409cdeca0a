package dev.tidemark.internal.sources.live;

/** RSS on either side of a trim of the native heap. */
public record Trim(long rssBefore, long rssAfter) {
    public long returned() {
        return Math.max(0, rssBefore - rssAfter);
    }
}
