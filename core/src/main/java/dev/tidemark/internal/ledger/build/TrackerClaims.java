package dev.tidemark.internal.ledger.build;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.runtime.JvmPart;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The ranges that the tracker knows of. There are none if it is not in the process. */
record TrackerClaims(AddressSpace space, @Nullable Tracking tracking) {
    List<Region> own() {
        List<Region> regions = new ArrayList<>(regions(region -> region.kind() == Kind.TIDEMARK));
        if (tracking != null) {
            space.first(StateFile::mayBe)
                    .ifPresent(state -> regions.add(
                            new Region(state.start(), state.end(), Kind.TIDEMARK, "state", Basis.MEASURED)));
        }
        return regions;
    }

    List<Region> ofLibraries() {
        return mappings(false);
    }

    /** These are claimed last, since most of the JVM's ranges have rows of their own. */
    List<Region> ofJvm() {
        return mappings(true);
    }

    /** A range that was unmapped past the hooks may have become a file since. */
    private List<Region> mappings(boolean jvm) {
        return regions(region -> region.kind() == Kind.NATIVE_MAPPINGS
                && region.name().equals(Owner.JVM) == jvm
                && space.between(region.start(), region.end()).stream()
                        .allMatch(
                                mapping -> mapping.anonymous() || mapping.path().equals("/dev/zero")));
    }

    private List<Region> regions(Predicate<Region> test) {
        return tracking == null
                ? List.of()
                : tracking.regions().stream().filter(test).toList();
    }

    /** The name for malloc's memory that no owner has. */
    String rest() {
        return tracking != null && tracking.run().fromStart() ? Row.Child.PAST_THE_HOOKS : Row.Child.BEFORE_THE_TRACKER;
    }

    /** The same owners, with what the application took through the JVM under its own names. The samples say how much that is. */
    Map<String, Long> withApplications(Map<String, Long> owners) {
        Map<String, Long> named = new HashMap<>(owners);
        if (tracking != null && owners.containsKey(Owner.JVM)) {
            long all = tracking.owner(Owner.JVM).map(Owner::live).orElse(0L);
            for (Site site : tracking.sites()) {
                if (site.isApplications()) {
                    long bytes = Math.min(
                            named.getOrDefault(Owner.JVM, 0L),
                            Sizes.share(owners.getOrDefault(Owner.JVM, 0L), site.live(), all));
                    named.merge(Owner.JVM, -bytes, Long::sum);
                    named.merge(
                            (site.hasFrame("java.nio.DirectByteBuffer.<init>") ? JvmPart.DIRECT : JvmPart.UNSAFE)
                                    .label(),
                            bytes,
                            Long::sum);
                }
            }
        }
        return named;
    }

    /** The children that may have a part's bytes, the likeliest first. It is empty without the tracker. */
    List<String> donors(JvmPart part) {
        if (tracking == null) {
            return List.of();
        } else if (part == JvmPart.NETTY) {
            return List.of(JvmPart.UNSAFE.label(), Owner.BY_NAME, rest());
        }
        return tracking.run().fromStart() || part == JvmPart.COMPILER
                ? List.of(Owner.JVM, rest())
                : List.of(rest(), Owner.JVM);
    }
}
