package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Tracking;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the tracker adds to a ledger. Without the tracker, nothing. */
public record TrackerClaims(AddressSpace space, @Nullable Tracking tracking) {
    /** A state that is not understood leaves the ledger as it is without one. */
    public static Optional<Tracking> read(Target target) {
        try (StateFile state = StateFile.of(target.process(), target.space()).orElse(null)) {
            return Optional.ofNullable(state).map(StateFile::read);
        } catch (IOException | Problem unreadable) {
            return Optional.empty();
        }
    }

    public List<Region> own() {
        List<Region> regions = new ArrayList<>(regions(region -> region.kind() == Kind.TIDEMARK));
        if (tracking != null) {
            space.first(StateFile::mayBe)
                    .ifPresent(state -> regions.add(
                            new Region(state.start(), state.end(), Kind.TIDEMARK, "state", Basis.MEASURED)));
        }
        return regions;
    }

    public List<Region> ofLibraries() {
        return mappings(false);
    }

    /** For last, since the JVM's ranges mostly have rows of their own. */
    public List<Region> ofJvm() {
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
    public String rest() {
        return tracking != null && tracking.run().fromStart()
                ? "headers, and blocks past the hooks"
                : "from before the tracker came";
    }
}
