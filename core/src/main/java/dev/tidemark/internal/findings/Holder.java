package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tracking;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The sites that amount to one culprit: the same owner and use, reached from the same method of the user's own code.
 *
 * @param since when the first of them that is still live began to hold memory
 * @param until when one of those last took more
 * @param largest the site that stands for the rest
 * @param caller the user's frame in it
 */
public record Holder(
        Key key,
        long live,
        long blocks,
        long atPeak,
        long since,
        long until,
        Site largest,
        Frame.@Nullable Java caller) {
    /** The same from one reading to the next. */
    public record Key(String owner, Use use, boolean mapped, String place) {}

    public String owner() {
        return key.owner();
    }

    public Use use() {
        return key.use();
    }

    public Holder with(Site named) {
        return new Holder(key, live, blocks, atPeak, since, until, named, caller);
    }

    /** As it is when it holds this much. */
    public Holder holding(long bytes) {
        return new Holder(
                key,
                bytes,
                Math.round((double) blocks * bytes / Math.max(1, live)),
                atPeak,
                since,
                until,
                largest,
                caller);
    }

    /** Largest first. The JVM's own mappings are left out: they are its heap, metaspace and code. */
    public static List<Holder> of(Tracking tracking) {
        Map<Key, Holder> holders = new LinkedHashMap<>();
        for (Site site : tracking.sites()) {
            if (!site.isNative()) {
                continue;
            }
            Use use = Use.of(site);
            Frame.Java caller =
                    UserCode.firstFrame(site.frames(), tracking.run().main()).orElse(null);
            // Who grows a pool is a matter of chance.
            boolean whole = use == Use.JVM || use == Use.NETTY_POOL || use == Use.NIO_CACHE;
            Key key =
                    new Key(site.owner(), use, site.mapped(), whole ? "" : caller != null ? caller.name() : leaf(site));
            holders.merge(
                    key,
                    new Holder(
                            key,
                            site.live(),
                            site.blocks(),
                            site.atPeak(),
                            site.live() > 0 ? site.since() : Long.MAX_VALUE,
                            site.live() > 0 ? site.until() : 0,
                            site,
                            caller),
                    Holder::plus);
        }
        Map<String, Long> sampled =
                holders.values().stream().collect(Collectors.toMap(Holder::owner, Holder::live, Long::sum));
        for (Owner owner : tracking.owners()) {
            Holder rest = unsampled(owner.name(), owner.nativeBytes() - sampled.getOrDefault(owner.name(), 0L));
            if (rest.live() >= MIB) {
                holders.merge(rest.key(), rest, Holder::plus);
            }
        }
        return holders.values().stream()
                .sorted(Comparator.comparingLong(holder -> -holder.live()))
                .toList();
    }

    /** Stands for what an owner holds beyond its samples, which it may have taken at any time. */
    public static Holder unsampled(String owner, long bytes) {
        Site none = new Site(owner, false, 0, 0, 0, 0, 0, List.of());
        return new Holder(new Key(owner, Use.of(none), false, ""), bytes, 0, 0, 0, Long.MAX_VALUE / 2, none, null);
    }

    public boolean hasStack() {
        return !largest.frames().isEmpty();
    }

    /** By address, since a name may come later. */
    private static String leaf(Site site) {
        return !site.frames().isEmpty() && site.frames().get(0) instanceof Frame.Native frame
                ? frame.module().name() + "+" + frame.offset()
                : "";
    }

    private Holder plus(Holder other) {
        Holder leader =
                Math.max(other.largest.live(), other.largest.atPeak()) > Math.max(largest.live(), largest.atPeak())
                        ? other
                        : this;
        return new Holder(
                key,
                live + other.live,
                blocks + other.blocks,
                atPeak + other.atPeak,
                Math.min(since, other.since),
                Math.max(until, other.until),
                leader.largest,
                leader.caller);
    }
}
