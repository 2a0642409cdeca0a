package dev.tidemark.internal.ledger.build;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.List;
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
        return tracking != null && tracking.run().fromStart()
                ? "headers, and blocks past the hooks"
                : "from before the tracker came";
    }
}
