package dev.tidemark.internal.tracker;

import dev.tidemark.internal.ledger.Region;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One reading of the tracker's state.
 *
 * @param owners by what they hold, largest first
 * @param sites by what they hold now or at the peak, largest first
 * @param regions the owners' writable mappings, and the tracker's own memory
 */
public record Tracking(
        TrackedRun run,
        Gauges gauges,
        Owner total,
        List<Owner> owners,
        List<Site> sites,
        List<Region> regions,
        Map<Loss, Long> losses,
        OtherTools otherTools,
        List<Caller> callers) {

    public Tracking {
        owners = List.copyOf(owners);
        sites = List.copyOf(sites);
        regions = List.copyOf(regions);
        losses = Map.copyOf(losses);
        callers = List.copyOf(callers);
    }

    /** A state that says {@code RUNNING} while nobody writes it was left by a kill or a crash. */
    public enum Status {
        RUNNING,
        STOPPED,
        EXITED,
        KILLED;

        public String id() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * The process and the time that was tracked.
     *
     * @param pid as the process itself saw it
     * @param main its main class or jar
     * @param fromStart whether the tracker was there before the JVM began
     * @param leased whether the tracker stops once its readers have gone
     */
    public record TrackedRun(
            long pid,
            String main,
            String javaVersion,
            String allocator,
            Status status,
            boolean fromStart,
            boolean leased,
            Instant started,
            Duration elapsed) {
        TrackedRun killed() {
            return new TrackedRun(
                    pid, main, javaVersion, allocator, Status.KILLED, fromStart, leased, started, elapsed);
        }
    }

    /**
     * The process's figures as of the last tick. Direct memory is what {@code ByteBuffer.allocateDirect} counts against
     * its limit.
     */
    public record Gauges(
            long rss,
            long peakRss,
            @Nullable Long limit,
            @Nullable Long maxHeap,
            long committedHeap,
            long directUsed,
            @Nullable Long directMax) {}

    public Optional<Owner> owner(String name) {
        return owners.stream().filter(owner -> owner.name().equals(name)).findFirst();
    }

    public Tracking killed() {
        return new Tracking(run.killed(), gauges, total, owners, sites, regions, losses, otherTools, callers);
    }

    public Tracking withSites(List<Site> named) {
        return new Tracking(run, gauges, total, owners, named, regions, losses, otherTools, callers);
    }

    public Tracking withCallers(List<Caller> placed) {
        return new Tracking(run, gauges, total, owners, sites, regions, losses, otherTools, placed);
    }

    public List<String> lossNotes() {
        return Stream.concat(
                        otherTools.notes().stream(),
                        Stream.of(Loss.values())
                                .filter(losses::containsKey)
                                .map(loss -> loss.describe(losses.getOrDefault(loss, 0L))))
                .toList();
    }
}
