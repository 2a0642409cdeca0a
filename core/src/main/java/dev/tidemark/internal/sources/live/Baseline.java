package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Readings;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.linux.ProcessGroup;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The part of a look that a later one is compared with.
 *
 * @param mallocInUse what malloc had handed out, resident or not
 * @param categories committed bytes by NMT's category; empty if it was off
 * @param children absent from a snapshot that is older than their counting
 */
public record Baseline(
        Identity process,
        Instant time,
        long rss,
        long hugePages,
        Ledger ledger,
        @Nullable Long mallocInUse,
        List<Malloc.Blocks> sizes,
        Map<String, Long> categories,
        @Nullable Tracked tracked,
        @Nullable List<ProcessGroup> children,
        boolean readMemory,
        boolean attach) {
    public Baseline {
        sizes = List.copyOf(sizes);
        categories = Map.copyOf(categories);
    }

    /**
     * What the tracker had counted.
     *
     * @param libraries {@link Owner#nativeBytes} by library
     * @param replaced {@link Owner#earlierFreed} by library
     * @param stacks live bytes by {@link Site#fingerprint}; empty in a snapshot that has none
     */
    public record Tracked(Map<String, Long> libraries, Map<String, Long> replaced, Map<String, Long> stacks) {
        public Tracked {
            libraries = Map.copyOf(libraries);
            replaced = Map.copyOf(replaced);
            stacks = Map.copyOf(stacks);
        }
    }

    /** Whether both looks divided memory by the same means. Attaching adds nothing to the ledger when memory is read. */
    public boolean comparable(Memory now) {
        return readMemory == now.access().readMemory()
                && (readMemory || attach == now.access().attach());
    }

    /** Whether both looks are of one run of the program; only then can growth be a leak. */
    public boolean sameProcess(Memory now) {
        return process.pid() == now.pid() && process.started() == now.process().started();
    }

    /** Adds this look. Unless it is {@code comparable} with the latest, only the counts of its ledger are used. */
    public void addTo(Readings readings, boolean comparable) {
        long millis = time.toEpochMilli();
        readings.add(Meter.RSS, millis, rss)
                .add(Meter.HUGE_PAGES, millis, hugePages)
                .add(Meter.MALLOC_IN_USE, millis, mallocInUse)
                .add(new Readings.Detail(millis, ledger, List.of(), comparable))
                .addBlocks(millis, sizes)
                .addChildren(millis, children);
        if (!categories.isEmpty()) {
            readings.add(Readings.Split.JVM_CATEGORIES, millis, categories);
        }
    }

    /** Adds what the tracker had counted, which only compares with a later reading of the same tracker. */
    public void addTrackedTo(Readings readings) {
        if (tracked != null) {
            readings.add(Readings.Split.LIBRARIES, time.toEpochMilli(), tracked.libraries())
                    .add(Readings.Split.REPLACED, time.toEpochMilli(), tracked.replaced());
        }
        if (tracked != null && !tracked.stacks().isEmpty()) {
            readings.add(Readings.Split.STACKS, time.toEpochMilli(), tracked.stacks());
        }
    }
}
