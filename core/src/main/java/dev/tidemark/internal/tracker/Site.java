package dev.tidemark.internal.tracker;

import java.util.List;

/**
 * A stack that holds memory. Its figures are estimates from samples.
 *
 * @param mapped whether it mapped the memory, instead of taking it from malloc
 * @param atPeak what it held when the total was at its peak
 * @param since when it began to hold memory, in milliseconds of tracking
 * @param until when it last took more
 * @param frames leaf first
 */
public record Site(
        String owner, boolean mapped, long live, long blocks, long atPeak, long since, long until, List<Frame> frames) {
    public Site {
        frames = List.copyOf(frames);
    }

    /** The JVM's own mappings are not: they are its heap, metaspace and code. */
    public boolean isNative() {
        return !(mapped && owner.equals(Owner.JVM));
    }

    /** The same place, with nothing but what it gained. */
    public Site gaining(long bytes) {
        return new Site(owner, mapped, bytes, 0, 0, 0, 0, frames);
    }

    public Site withFrames(List<Frame> named) {
        return new Site(owner, mapped, live, blocks, atPeak, since, until, named);
    }
}
