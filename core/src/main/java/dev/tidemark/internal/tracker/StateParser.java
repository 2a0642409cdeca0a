package dev.tidemark.internal.tracker;

import static dev.tidemark.internal.image.Pages.PAGE;
import static dev.tidemark.internal.tracker.StateLayout.OWN;
import static dev.tidemark.internal.tracker.StateLayout.OWNERS;
import static dev.tidemark.internal.tracker.StateLayout.PENDING;
import static dev.tidemark.internal.tracker.StateLayout.RANGES;
import static dev.tidemark.internal.tracker.StateLayout.TICKS;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Turns a state's bytes into the model. The offsets within a row follow the structs of {@code state.h}. */
final class StateParser {
    static final String OWN_TABLES = "shadow and tables";

    private static final int TICK_OWNERS = 11;

    private final StateBytes bytes;
    private final long totalPeak;

    StateParser(StateBytes bytes) {
        this.bytes = bytes;
        this.totalPeak = bytes.word(OWNERS.at(0) + 24);
    }

    Tracking tracking() {
        List<Owner> owners = new ArrayList<>();
        SiteParser sites = new SiteParser(bytes, totalPeak);
        List<Site> found = new ArrayList<>();

        for (int index = 1; index < OWNERS.rows(); index++) {
            Owner owner = bytes.ownerName(index).isEmpty() ? null : owner(index);
            if (owner != null && (owner.peak() > 0 || owner.earlierFreed() > 0)) {
                owners.add(owner);

                found.addAll(sites.of(index, false, owner.live(), atTotalPeak(index, 48, owner.live())));
                found.addAll(sites.of(index, true, owner.mapped(), atTotalPeak(index, 56, owner.mapped())));
            }
        }
        owners.sort(Comparator.comparingLong(owner -> -owner.held()));
        found.sort(Comparator.comparingLong(site -> -Math.max(site.live(), site.atPeak())));
        OtherTools tools = new OtherTools(
                bytes.text(StateLayout.TOOLS_BESIDE, StateLayout.TOOLS_SIZE),
                bytes.text(StateLayout.TOOLS_INSTEAD, StateLayout.TOOLS_SIZE));
        return new Tracking(
                run(), gauges(), total(owners), owners, found, regions(), losses(), tools, CallerParser.parse(bytes));
    }

    private Tracking.TrackedRun run() {
        long code = bytes.word(StateLayout.STATUS);
        Tracking.Status status =
                code == 2 ? Tracking.Status.STOPPED : code == 3 ? Tracking.Status.EXITED : Tracking.Status.RUNNING;
        return new Tracking.TrackedRun(
                bytes.figure(StateLayout.PID),
                bytes.text(StateLayout.MAIN, 512),
                Names.javaVersion(bytes.text(StateLayout.JAVA_VERSION, 64)),
                bytes.text(StateLayout.ALLOCATOR, 64)
                        .replaceFirst("^(?:ld-musl|libc\\.musl).*", "musl")
                        .replaceFirst("^libc[-.].*", Malloc.GLIBC)
                        .replaceFirst("^lib([a-z]+).*", "$1"),
                status,
                bytes.word(StateLayout.FROM_START) != 0,
                bytes.word(StateLayout.LEASED) != 0,
                Instant.ofEpochMilli(bytes.figure(StateLayout.STARTED)),
                Duration.ofMillis(bytes.figure(StateLayout.ELAPSED)));
    }

    private Tracking.Gauges gauges() {
        return new Tracking.Gauges(
                bytes.figure(StateLayout.RSS),
                bytes.figure(StateLayout.PEAK_RSS),
                bytes.known(StateLayout.LIMIT),
                bytes.known(StateLayout.MAX_HEAP),
                bytes.figure(StateLayout.COMMITTED_HEAP),
                bytes.figure(StateLayout.DIRECT_USED),
                bytes.known(StateLayout.DIRECT_MAX));
    }

    private Owner owner(int index) {
        int at = OWNERS.at(index);
        long live = bytes.signed(at);
        long blocks = bytes.signed(at + 8);
        for (int row = 0; row < PENDING.rows(); row++) {
            long pending = bytes.word(PENDING.at(row) + 8 * index);
            live += (int) pending;
            blocks += (pending - (int) pending) >> 32;
        }
        live = Math.max(0, live);
        long mapped = bytes.figure(at + 16);
        long atTotalPeak = atTotalPeak(index, 48, live) + atTotalPeak(index, 56, mapped);
        return withPeak(
                at, bytes.ownerName(index), live, Math.max(0, blocks), mapped, atTotalPeak, bytes.figure(at + 64));
    }

    private long atTotalPeak(int index, int field, long now) {
        return bytes.word(OWNERS.at(index) + 40) == totalPeak ? bytes.figure(OWNERS.at(index) + field) : now;
    }

    private Owner total(List<Owner> owners) {
        return withPeak(
                OWNERS.at(0),
                Owner.TOTAL,
                owners.stream().mapToLong(Owner::live).sum(),
                owners.stream().mapToLong(Owner::liveBlocks).sum(),
                owners.stream().mapToLong(Owner::mapped).sum(),
                bytes.figure(OWNERS.at(0) + 24),
                owners.stream().mapToLong(Owner::earlierFreed).sum());
    }

    /** The threads' counts that are not yet in the totals can make this moment the peak. */
    private Owner withPeak(
            int at, String name, long live, long blocks, long mapped, long atTotalPeak, long earlierFreed) {
        boolean now = live + mapped > bytes.figure(at + 24);
        return new Owner(
                name,
                live,
                blocks,
                mapped,
                now ? live + mapped : bytes.figure(at + 24),
                now ? blocks : bytes.figure(at + 32),
                Duration.ofMillis(bytes.figure(now ? StateLayout.ELAPSED : at + 72)),
                atTotalPeak,
                earlierFreed);
    }

    private List<Region> regions() {
        List<Region> regions = new ArrayList<>();
        for (int row = 0; row < OWN.rows(); row++) {
            addRegion(regions, OWN.at(row), Kind.TIDEMARK, OWN_TABLES);
        }
        for (int row = 0; row < Math.min(RANGES.rows(), bytes.figure(StateLayout.RANGE_COUNT)); row++) {
            int at = RANGES.at(row);
            if (bytes.u8(at + 22) != 0) {
                addRegion(regions, at, Kind.NATIVE_MAPPINGS, bytes.ownerName(bytes.u8(at + 20)));
            }
        }
        return regions;
    }

    private void addRegion(List<Region> regions, int at, Kind kind, String name) {
        long start = bytes.figure(at) & -PAGE;
        long end = Sizes.alignUp(bytes.figure(at + 8), PAGE);
        if (start > 0 && start < end) {
            regions.add(new Region(start, end, kind, name, Basis.MEASURED));
        }
    }

    private Map<Loss, Long> losses() {
        Map<Loss, Long> losses = new EnumMap<>(Loss.class);
        int at = StateLayout.LOST;
        for (Loss loss : Loss.values()) {
            if (bytes.figure(at) > 0) {
                losses.put(loss, bytes.figure(at));
            }
            at += 8;
        }
        return losses;
    }

    /** The rings overlap, and a tick that was being written has no time. */
    List<Tick> timeline() {
        Map<Long, Tick> byTime = new TreeMap<>();
        for (int row = 0; row < TICKS.rows(); row++) {
            int at = TICKS.at(row);
            if (bytes.figure(at) > 0) {
                byTime.computeIfAbsent(bytes.figure(at), time -> tick(at));
            }
        }
        return List.copyOf(byTime.values());
    }

    private Tick tick(int at) {
        Map<String, Long> live = new HashMap<>();
        Map<String, Long> mapped = new HashMap<>();
        for (int i = 0; i < TICK_OWNERS; i++) {
            long entry = bytes.word(at + 40 + 8 * i);
            if (entry > 0) {
                ((entry & 0x80) == 0 ? live : mapped).put(bytes.ownerName((int) (entry & 0x7f)), entry >> 8);
            }
        }
        int threads = (int) Math.min(Integer.MAX_VALUE, bytes.figure(at + 32));
        return new Tick(
                bytes.figure(at),
                bytes.figure(at + 8),
                bytes.known(at + 16),
                bytes.figure(at + 24),
                threads,
                live,
                mapped);
    }
}
