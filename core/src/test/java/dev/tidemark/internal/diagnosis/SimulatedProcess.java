package dev.tidemark.internal.diagnosis;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.MappedFiles;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Footprint;
import dev.tidemark.internal.sources.live.Access;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.OtherTools;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A made-up JVM of 30 seconds. Its figures are MiB, of a time from 0 to 1. */
final class SimulatedProcess {
    static final long START = 1_800_000_000_000L;
    static final int MILLIS = 30_000;
    static final int TICK = 100;

    /** The time of our collection at the end of a watch with {@code --gc}. */
    static final double COLLECTED = 1.005;

    static final Identity IDENTITY = new Identity(7, "app.Main", 1);

    enum Source {
        LEAKS,
        SINCE,
        STATE,
        RECORDING
    }

    private record Line(
            String library,
            List<Frame> frames,
            DoubleUnaryOperator mebibytes,
            DoubleUnaryOperator written,
            boolean mapped) {
        long resident(long millis) {
            return (long) (MIB * written.applyAsDouble((double) millis / MILLIS));
        }

        long at(long millis) {
            return (long) (MIB * mebibytes.applyAsDouble((double) millis / MILLIS));
        }
    }

    private final List<Line> lines = new ArrayList<>();
    private final Map<Kind, DoubleUnaryOperator> rows =
            new EnumMap<>(Map.of(Kind.JAVA_HEAP, time -> 60, Kind.METASPACE, time -> 15));
    private DoubleUnaryOperator threads = time -> 0;
    private String threadPattern = "";
    private DoubleUnaryOperator files = time -> 0;
    private String fileFormat = "";
    private DoubleUnaryOperator hugePages = time -> 0;
    private Long limit;
    private Holders holders;
    private final List<Census> otherWalks = new ArrayList<>();
    private double collection = -1;
    private long olderGarbage;
    private boolean forced;
    private long untracked = 8 * MIB;
    private double sampleError = 1;

    /** The frames are leaf first, and the last is the user's, as {@code name:line}. */
    SimulatedProcess line(String library, DoubleUnaryOperator mebibytes, String... frames) {
        lines.add(new Line(
                library,
                Stream.of(frames)
                        .map(text -> text.split(":"))
                        .<Frame>map(
                                parts -> new Frame.Java(parts[0], parts.length > 1 ? Integer.parseInt(parts[1]) : 0))
                        .toList(),
                mebibytes,
                mebibytes,
                false));
        return this;
    }

    /** Only this much of the last line is resident, and it is either mapped or taken from malloc. */
    SimulatedProcess written(DoubleUnaryOperator mebibytes, boolean mapped) {
        Line last = lines.remove(lines.size() - 1);
        lines.add(new Line(last.library, last.frames, last.mebibytes, mebibytes, mapped));
        return this;
    }

    /** Mapped files of 1 MiB each, spread over twenty patterns. Each of those is the format with another letter in it. */
    SimulatedProcess files(String format, DoubleUnaryOperator count) {
        fileFormat = format;
        files = count;
        return this;
    }

    SimulatedProcess row(Kind kind, DoubleUnaryOperator mebibytes) {
        rows.put(kind, mebibytes);
        return this;
    }

    /** Threads named {@code worker-*}, beside the JVM's own twenty. */
    SimulatedProcess threads(DoubleUnaryOperator count) {
        return threads("worker-*", count);
    }

    SimulatedProcess threads(String pattern, DoubleUnaryOperator count) {
        threadPattern = pattern;
        threads = count;
        return this;
    }

    /** The samples show this many times what each line holds. The libraries' counters stay exact. */
    SimulatedProcess sampledAs(double factor) {
        sampleError = factor;
        return this;
    }

    SimulatedProcess hugePages(DoubleUnaryOperator mebibytes) {
        hugePages = mebibytes;
        return this;
    }

    /** What a walk finds at the end. */
    SimulatedProcess walked(Holders found) {
        holders = found;
        return this;
    }

    /** What the first walk of a watch finds. */
    SimulatedProcess walkedAtFirst(Holders found) {
        return walkedAt(0, found);
    }

    SimulatedProcess walkedAt(double time, Holders found) {
        otherWalks.add(new Census(START + (long) (time * MILLIS), found));
        return this;
    }

    /** The JVM collects once, and each library then frees this much from before the tracker came. */
    SimulatedProcess collects(double time, long mebibytes) {
        collection = time;
        olderGarbage = mebibytes * MIB;
        return this;
    }

    /** It is watched with {@code --gc}, and each library frees this much from before the tracker in the last collection. */
    SimulatedProcess withGc(long mebibytes) {
        forced = true;
        return collects(COLLECTED, mebibytes);
    }

    /** Malloc has this much in use beside the lines. */
    SimulatedProcess untracked(long mebibytes) {
        untracked = mebibytes * MIB;
        return this;
    }

    /** It is killed at the end, with a limit just above its last RSS. */
    SimulatedProcess killedAtItsLimit() {
        limit = rss(MILLIS) + 2 * MIB;
        return this;
    }

    Report through(Source source) {
        return new SimulatedSources(this, limit, otherWalks, collection >= 0, forced).through(source);
    }

    int workers(long millis) {
        return (int) threads.applyAsDouble((double) millis / MILLIS);
    }

    int files(long millis) {
        return (int) files.applyAsDouble((double) millis / MILLIS);
    }

    /** Half of the files are in patterns that are too small to be listed. */
    private List<Row.Child> filePatterns(int count) {
        List<Row.Child> patterns = new ArrayList<>();
        int each = count / 40;
        for (char letter = 'a'; letter < 'a' + 20; letter++) {
            patterns.add(new Row.Child(fileFormat.formatted(letter), each * MIB, each));
        }
        patterns.add(new Row.Child(Row.Child.OTHERS, (count - 20 * each) * MIB, count - 20 * each));
        return patterns;
    }

    private long resident(Predicate<Line> which, long millis) {
        return lines.stream()
                .filter(which)
                .mapToLong(line -> line.resident(millis))
                .sum();
    }

    long held(String library, long millis) {
        return lines.stream()
                .filter(line -> library == null || line.library.equals(library))
                .mapToLong(line -> line.at(millis))
                .sum();
    }

    private long peakTime(String library, long millis) {
        return LongStream.rangeClosed(0, Math.max(0, millis / TICK))
                .map(tick -> TICK * tick)
                .boxed()
                .max(Comparator.comparingLong(time -> held(library, time)))
                .orElseThrow();
    }

    private Owner owner(String library, long millis) {
        long peak = peakTime(library, millis);
        return new Owner(
                Objects.requireNonNullElse(library, Owner.TOTAL),
                held(library, millis),
                1_000,
                0,
                held(library, peak),
                1_000,
                Duration.ofMillis(peak),
                0,
                olderGarbage * collections(millis));
    }

    long collections(long millis) {
        return collection >= 0 && (double) millis / MILLIS >= collection ? 1 : 0;
    }

    Stream<String> libraries() {
        return lines.stream().map(Line::library).distinct();
    }

    List<Owner> owners(long millis) {
        return libraries().map(library -> owner(library, millis)).toList();
    }

    Tracking tracking(long millis) {
        List<Site> sites = new ArrayList<>();
        long peak = peakTime(null, millis);
        for (Line line : lines) {
            long since = 0;
            long until = 1;
            for (long time = TICK; time <= millis; time += TICK) {
                since = line.at(time - TICK) == 0 ? time : since;
                until = line.at(time) > line.at(time - TICK) ? time : until;
            }
            if (line.at(millis) > 0 || line.at(peak) > 0) {
                sites.add(new Site(
                        line.library,
                        line.mapped,
                        (long) (sampleError * line.at(millis)),
                        line.at(millis) / (64 * KIB),
                        line.at(peak),
                        since,
                        until,
                        line.frames));
            }
        }
        Tracking.Status status = limit != null && millis == MILLIS ? Tracking.Status.KILLED : Tracking.Status.RUNNING;
        return new Tracking(
                new Tracking.TrackedRun(
                        7,
                        IDENTITY.name(),
                        "17",
                        Malloc.GLIBC,
                        status,
                        false,
                        false,
                        Instant.ofEpochMilli(START),
                        Duration.ofMillis(millis)),
                new Tracking.Gauges(rss(millis), rss(millis), limit, 64 * MIB, 64 * MIB, 0, null),
                owner(null, millis),
                owners(millis),
                sites,
                List.of(),
                Map.of(),
                OtherTools.NONE,
                List.of());
    }

    private static Row row(Kind kind, long bytes, List<Row.Child> children) {
        return new Row(kind, bytes, null, null, Basis.MEASURED, children, 0);
    }

    Ledger ledger(long millis) {
        List<Row> all = new ArrayList<>();
        rows.forEach((kind, size) ->
                all.add(row(kind, (long) (MIB * size.applyAsDouble((double) millis / MILLIS)), List.of())));
        all.add(row(
                Kind.MALLOC_IN_USE,
                untracked + resident(line -> !line.mapped, millis),
                libraries()
                        .map(name -> new Row.Child(
                                name, resident(line -> !line.mapped && line.library.equals(name), millis), null))
                        .toList()));
        if (lines.stream().anyMatch(Line::mapped)) {
            all.add(row(Kind.NATIVE_MAPPINGS, resident(Line::mapped, millis), List.of()));
        }
        if (files(millis) > 0) {
            all.add(row(Kind.MAPPED_FILES, MIB * files(millis), filePatterns(files(millis))));
        }
        long stacks = 100 * KIB * workers(millis);
        all.add(row(
                Kind.THREAD_STACKS,
                MIB + stacks,
                stacks == 0 ? List.of() : List.of(new Row.Child(threadPattern, stacks, workers(millis)))));
        return new Ledger(all);
    }

    long rss(long millis) {
        return ledger(millis).rows().stream().mapToLong(Row::resident).sum();
    }

    Memory memory(long millis) {
        long huge = (long) (MIB * hugePages.applyAsDouble((double) millis / MILLIS));
        return new Memory(
                IDENTITY,
                Instant.ofEpochMilli(START + millis),
                new Footprint(rss(millis), rss(millis), 0, 0, rss(millis), 0, huge, 0),
                ledger(millis),
                new Malloc(Malloc.GLIBC, null, untracked + held(null, millis), Basis.MEASURED, 4, null, List.of()),
                new MappedFiles(200, null, List.of()),
                null,
                null,
                null,
                List.of(),
                millis == MILLIS ? holders : null,
                tracking(millis),
                new Access(true, true, null, List.of()));
    }
}
