package dev.tidemark.internal.look;

import dev.tidemark.internal.model.AddressSpace;
import dev.tidemark.internal.model.Basis;
import dev.tidemark.internal.model.Kind;
import dev.tidemark.internal.model.Owner;
import dev.tidemark.internal.model.Problem;
import dev.tidemark.internal.model.Region;
import dev.tidemark.internal.model.Tracking;
import dev.tidemark.internal.tracker.StateFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the tracker adds to a ledger. Without the tracker, nothing. */
record TrackerClaims(AddressSpace space, @Nullable Tracking tracking) {
    /** A state that is not understood leaves the ledger as it is without one. */
    static Optional<Tracking> read(Target target) {
        try (StateFile state = StateFile.of(target.process(), target.space()).orElse(null)) {
            return Optional.ofNullable(state).map(StateFile::read);
        } catch (IOException | Problem unreadable) {
            return Optional.empty();
        }
    }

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

    /** For last, since the JVM's ranges mostly have rows of their own. */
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
