package dev.tidemark.internal.tracker;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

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
    /** A large odd number, which spreads each frame over all the bits of a fingerprint. */
    private static final long MIX = 0x9e3779b97f4a7c15L;

    public Site {
        frames = List.copyOf(frames);
    }

    /** Whether this is native memory. The JVM's own mappings are not, since they are its heap, metaspace and code. */
    public boolean isNative() {
        return !(mapped && owner.equals(Owner.JVM));
    }

    /** Whether the JVM took this from malloc for the application, as it does for direct buffers and {@code Unsafe}. */
    public boolean isApplications() {
        return owner.equals(Owner.JVM) && !mapped && callsUnsafe(frames);
    }

    public static boolean callsUnsafe(List<Frame> frames) {
        return frames.stream()
                .filter(Frame.Java.class::isInstance)
                .limit(1)
                .anyMatch(frame -> frame.name().matches(".*\\.Unsafe\\.(re)?allocateMemory0?"));
    }

    public boolean hasFrame(String name) {
        return frames.stream().anyMatch(frame -> frame.name().equals(name));
    }

    /**
     * Identifies a stack across all readings of a process. A native frame counts by its address, since its name can
     * come later.
     */
    public String fingerprint() {
        long hash = owner.hashCode() + (mapped ? 1L << 32 : 0);
        for (Frame frame : frames) {
            if (frame instanceof Frame.Native call) {
                hash = MIX * (MIX * hash + call.module().path().hashCode())
                        + (call.offset() == 0 ? call.name().hashCode() : call.offset());
            } else if (frame instanceof Frame.Java call) {
                hash = MIX * (MIX * hash + call.name().hashCode()) + call.line();
            }
        }
        return Long.toHexString(hash);
    }

    /** Live bytes by {@link #fingerprint}. One stack can have several sites, one for each size of block. */
    public static Map<String, Long> liveByStack(List<Site> sites) {
        return sites.stream()
                .filter(site -> site.isNative() && site.live > 0)
                .collect(Collectors.toUnmodifiableMap(Site::fingerprint, Site::live, Long::sum));
    }

    /** Returns the same site with nothing but what it gained. */
    public Site gaining(long bytes) {
        return new Site(owner, mapped, bytes, 0, 0, 0, 0, frames);
    }

    public Site withFrames(List<Frame> named) {
        return new Site(owner, mapped, live, blocks, atPeak, since, until, named);
    }
}
