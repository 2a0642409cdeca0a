package dev.tidemark.internal.sources.watch;

import static dev.tidemark.internal.base.Sizes.KIB;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.linux.FilesInMemory;
import dev.tidemark.internal.linux.OtherProcesses;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.linux.ProcessGroup;
import dev.tidemark.internal.runtime.hotspot.PerfData;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Tracking;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes the readings of a watch. None of them involves the JVM. */
final class WatchSampler {
    /** Reading a link costs some microseconds. */
    private static final int MAX_LINKS = 50_000;

    /** A stack that never holds this much can be forgotten once it holds nothing. */
    private static final long LEAST_REMEMBERED = 256 * KIB;

    private static final long LEAST_BETWEEN_LISTS = 250;

    private final Proc process;
    private final StateFile state;
    private final AddressSpace space;
    private final FilesInMemory files;
    private final long origin = System.nanoTime();
    private final long startMillis = System.currentTimeMillis();
    private final Map<String, Site> largest = new HashMap<>();
    private long childrenDue;

    /** @param space to find the JVM's counters by */
    WatchSampler(Proc process, StateFile state, AddressSpace space) {
        this.process = process;
        this.state = state;
        this.space = space;
        this.files = new FilesInMemory(process);
    }

    long now() {
        return startMillis + (System.nanoTime() - origin) / 1_000_000;
    }

    /** Empty once the process has ended or the tracker has stopped. */
    Optional<WatchSample> take() {
        long millis = now();
        Tracking tracking = state.read();
        tracking.sites().stream()
                .filter(site -> site.live() >= LEAST_REMEMBERED)
                .forEach(site ->
                        largest.merge(site.fingerprint(), site, (old, now) -> now.live() >= old.live() ? now : old));
        PerfData counters = PerfData.read(process, space);
        WatchSample sample = new WatchSample(
                millis,
                tracking.gauges().rss(),
                tracking.owners().stream().collect(Collectors.toMap(Owner::name, owner -> owner, (a, b) -> a)),
                Site.liveByStack(tracking.sites()),
                tracking.gauges().directUsed(),
                process.stat().map(Proc.Stat::threads).orElse(0),
                counters.liveClasses(),
                countMappings(),
                Proc.ids(process.path("fd")).size(),
                counters.collections(),
                counters.heapCounts(),
                children(millis),
                files.bytes(),
                files.written());
        return process.alive() && sample.mappings() > 0 && tracking.run().status() == Tracking.Status.RUNNING
                ? Optional.of(sample)
                : Optional.empty();
    }

    /** The stacks that held much at some time, each as it was at its largest. */
    Collection<Site> largest() {
        return largest.values();
    }

    /** This reads a file for each process of the machine, so it gets a small share of the time. */
    private @Nullable List<ProcessGroup> children(long millis) {
        if (millis < childrenDue) {
            return null;
        }
        List<ProcessGroup> children = OtherProcesses.byName(OtherProcesses.families(process));
        childrenDue = millis + Math.max(LEAST_BETWEEN_LISTS, 20 * (now() - millis));
        return children;
    }

    private long countMappings() {
        try (Stream<String> lines = Files.lines(process.path("maps"), ISO_8859_1)) {
            return lines.count();
        } catch (IOException | UncheckedIOException ended) {
            return 0;
        }
    }

    /** The bytes that its user has written to file systems in memory, by the pattern of their folders. */
    Map<String, Long> newFiles() {
        return files.changed();
    }

    /** How many are open, by the pattern of what they point to. */
    Map<String, Long> descriptors() {
        return Proc.ids(process.path("fd")).stream()
                .limit(MAX_LINKS)
                .map(descriptor -> Names.pattern(Proc.link(process.path("fd/" + descriptor))))
                .collect(Collectors.groupingBy(pattern -> pattern, Collectors.counting()));
    }

    @Nullable
    Long maxDescriptors() {
        Matcher limit = Pattern.compile("Max open files +(\\d{1,18})").matcher(Proc.text(process.path("limits")));
        return limit.find() ? Long.valueOf(limit.group(1)) : null;
    }
}
