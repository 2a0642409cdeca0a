package dev.tidemark.internal.recording.jfr;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Readings;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.OtherTools;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tracker's owners and stacks, written and read. */
final class TrackerEvents {
    private static final int MAX_SITES = 10_000;
    private static final int MAX_OWNERS = 12;

    private final History.Builder draft;
    private final Batches<Owner> owners = new Batches<>(this::owners);
    private Map<String, Owner> latest = Map.of();
    private @Nullable EventValues tracker;
    private long trackerTime;

    private @Nullable List<Site> firstSites;

    private List<Site> lastSites = new ArrayList<>();
    private long sitesTime = -1;

    TrackerEvents(History.Builder draft) {
        this.draft = draft;
    }

    static void write(Chunks chunks, long now, Tracking tracking) {
        Tracking.TrackedRun run = tracking.run();
        chunks.add(
                EventKind.TRACKER,
                now,
                run.allocator(),
                run.fromStart(),
                run.elapsed().toMillis(),
                tracking.gauges().directUsed(),
                tracking.gauges().directMax());
        Stream.concat(
                        Stream.of(tracking.total()),
                        tracking.owners().stream()
                                .filter(owner -> owner.peak() >= 64 * KIB)
                                .sorted(Comparator.comparingLong(owner -> -owner.peak()))
                                .limit(MAX_OWNERS))
                .forEach(owner -> chunks.add(
                        EventKind.OWNER,
                        now,
                        owner.name(),
                        owner.live(),
                        owner.liveBlocks(),
                        owner.mapped(),
                        owner.peak(),
                        owner.blocksAtPeak(),
                        owner.peakTime().toMillis(),
                        owner.atTotalPeak(),
                        owner.earlierFreed()));
    }

    static void write(Chunks chunks, long now, Site site) {
        chunks.add(
                EventKind.SITE,
                now,
                site.frames(),
                site.owner(),
                site.mapped(),
                site.live(),
                site.blocks(),
                site.atPeak(),
                site.since(),
                site.until());
    }

    void tracker(long time, EventValues event) {
        tracker = event;
        trackerTime = time;
        draft.readings.add(Meter.DIRECT, time, event.known("directUsed"));
    }

    void owner(long time, EventValues event) {
        owners.add(
                time,
                event.text("name"),
                new Owner(
                        event.text("name"),
                        event.number("live"),
                        event.number("liveBlocks"),
                        event.number("mapped"),
                        event.number("peak"),
                        event.number("blocksAtPeak"),
                        Duration.ofMillis(event.number("peakTime")),
                        event.number("atTotalPeak"),
                        event.number("earlierFreed")));
    }

    private void owners(long time, Map<String, Owner> batch) {
        latest = batch;
        draft.add(Topic.OWNERS, time, Owner.byName(libraries(), Owner::nativeBytes));
        draft.readings.add(Readings.Split.REPLACED, time, Owner.byName(libraries(), Owner::earlierFreed));
    }

    private List<Owner> libraries() {
        return latest.values().stream()
                .filter(owner -> !owner.name().equals(Owner.TOTAL))
                .sorted(Comparator.comparingLong(owner -> -owner.held()))
                .toList();
    }

    /** A set of stacks ends with the tracker's findings, so one with no stack in it is known too. */
    void stacksAt(long time) {
        if (time != sitesTime) {
            addStacks();
            firstSites = firstSites == null && sitesTime >= 0 ? lastSites : firstSites;
            lastSites = new ArrayList<>();
            sitesTime = time;
        }
    }

    private void addStacks() {
        if (sitesTime >= 0) {
            long started = trackerTime - (tracker == null ? 0 : tracker.number("elapsed"));
            draft.readings
                    .add(Readings.Split.STACKS, sitesTime, Site.liveByStack(lastSites))
                    .describe(lastSites, started);
        }
    }

    void site(long time, EventValues event) {
        stacksAt(time);
        if (lastSites.size() < MAX_SITES) {
            lastSites.add(site(event));
        }
    }

    private static Site site(EventValues event) {
        return new Site(
                event.text("owner"),
                event.flag("mapped"),
                event.number("live"),
                event.number("blocks"),
                event.number("atPeak"),
                event.number("since"),
                event.number("until"),
                event.frames());
    }

    void finish() {
        owners.finish();
        addStacks();
        Owner total = latest.get(Owner.TOTAL);
        if (total == null) {
            return;
        }
        List<Site> sites = lastSites;
        // The agent writes only the owners.
        Optional<EventValues> state = Optional.ofNullable(tracker);
        Duration elapsed =
                Duration.ofMillis(state.map(event -> event.number("elapsed")).orElse(0L));
        draft.tracking = new Tracking(
                new Tracking.TrackedRun(
                        Objects.requireNonNullElse(draft.pid, 0L),
                        Objects.requireNonNullElse(draft.name, ""),
                        "",
                        state.map(event -> event.text("allocator")).orElse(""),
                        Tracking.Status.STOPPED,
                        state.map(event -> event.flag("fromStart")).orElse(false),
                        false,
                        Instant.ofEpochMilli(trackerTime).minus(elapsed),
                        elapsed),
                new Tracking.Gauges(
                        0,
                        0,
                        draft.limit,
                        null,
                        0,
                        state.map(event -> event.number("directUsed")).orElse(0L),
                        state.map(event -> event.known("directMax")).orElse(null)),
                total,
                libraries(),
                sites,
                List.of(),
                Map.of(),
                OtherTools.NONE,
                List.of());
        draft.stacks = new History.Stacks(
                sites, firstSites == null ? List.of() : growth(firstSites, sites), "during the recording");
    }

    /** One stack can have several sites, one for each size of block. */
    private static List<Site> growth(List<Site> first, List<Site> last) {
        Map<Site, Long> gained = new LinkedHashMap<>();
        last.forEach(site -> gained.merge(site.gaining(0), site.live(), Long::sum));
        first.forEach(site -> gained.merge(site.gaining(0), -site.live(), Long::sum));
        return gained.entrySet().stream()
                .filter(entry -> entry.getValue() > 0)
                .map(entry -> entry.getKey().gaining(entry.getValue()))
                .toList();
    }
}
