package dev.tidemark.cli.text;

import dev.tidemark.cli.common.Ids;
import dev.tidemark.cli.common.ReplayAnswer;
import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.replay.Replay;
import dev.tidemark.internal.replay.plan.Recorded;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** The tables of a replay, for text and for the page. */
public final class ReplaySheets {

    private final ReplayAnswer answer;
    private final Replay replay;
    private final Recorded recorded;
    private final int mostLines;

    public ReplaySheets(ReplayAnswer answer, int mostLines) {
        this.answer = answer;
        this.replay = answer.replay();
        this.recorded = replay.recorded();
        this.mostLines = mostLines;
    }

    public static String millis(long nanos) {
        return nanos < 10_000_000
                ? String.format(Locale.ROOT, "%.2f", nanos / 1e6)
                : Sizes.count(Math.round(nanos / 1e6));
    }

    private static String percent(long part, long whole, int decimals) {
        return String.format(Locale.ROOT, "%." + decimals + "f%%", whole == 0 ? 0 : 100.0 * part / whole);
    }

    public Sheet allocators() {
        long highest = replay.trials().stream()
                .mapToLong(Replay.Trial::peakResident)
                .max()
                .orElse(1);
        Optional<String> chosen = answer.advice().map(Replay.Choice::trial).map(Replay.Trial::name);
        return new Sheet(
                "lrrrrr",
                List.of("allocator", "peak MiB", "final MiB", "waste MiB", "CPU ms", "least to most"),
                replay.trials().stream()
                        .map(trial -> new Sheet.Line(
                                chosen.equals(Optional.of(trial.name())) ? Sheet.Role.TOTAL : Sheet.Role.ITEM,
                                (double) trial.finalResident() / Math.max(1, highest),
                                trial.name(),
                                Sizes.mib(trial.peakResident()),
                                Sizes.mib(trial.finalResident()),
                                Sizes.mib(replay.waste(trial)),
                                millis(trial.nanos().median()),
                                replay.repeats() == 1
                                        ? ""
                                        : millis(trial.nanos().least()) + " to "
                                                + millis(trial.nanos().most())))
                        .toList(),
                "Resident memory of malloc only, and an upper bound, since the replay writes every byte of every block. Final is "
                        + (replay.settle().isZero() ? "at the end" : Sizes.span(replay.settle()) + " after the end")
                        + ", and waste is what of it lies outside the " + Sizes.of(recorded.live())
                        + " then live. CPU is that of the calls and the writing, over "
                        + Sizes.count(replay.repeats(), "run") + ".");
    }

    public Sheet changes() {
        return new Sheet(
                "lrrrl",
                List.of("against the baseline", "before", "now", "change", ""),
                answer.changes().stream()
                        .map(change -> new Sheet.Line(
                                change.regressed() ? Sheet.Role.TOTAL : Sheet.Role.ITEM,
                                0,
                                change.allocator() + ", " + Ids.of(change.measure()),
                                figure(change.measure(), change.before()),
                                figure(change.measure(), change.now()),
                                (change.now() < change.before() ? "" : "+")
                                        + percent(change.now() - change.before(), change.before(), 1),
                                change.regressed() ? "REGRESSED" : ""))
                        .toList(),
                "");
    }

    static String figure(Replay.Measure measure, long value) {
        return measure == Replay.Measure.TIME ? millis(value) + " ms" : Sizes.of(value);
    }

    private long nanos(Recorded.TypeSums type) {
        return replay.nanos().getOrDefault(type.row(), 0L);
    }

    public Sheet totals() {
        long requested = recorded.sum(Recorded.TypeSums::requested);
        long headers = recorded.sum(Recorded.TypeSums::headers);
        long allocated = recorded.sum(Recorded.TypeSums::allocated);
        long overhead = allocated - requested - headers;
        return new Sheet(
                "lrr",
                List.of("live at the end", "bytes", "of requested"),
                List.of(
                        new Sheet.Line(Sheet.Role.ITEM, 0, "requested", Sizes.count(requested), ""),
                        new Sheet.Line(
                                Sheet.Role.ITEM,
                                0,
                                "malloc overhead",
                                Sizes.count(overhead),
                                percent(overhead, requested, 2)),
                        new Sheet.Line(
                                Sheet.Role.ITEM,
                                0,
                                "NMT headers overhead",
                                Sizes.count(headers),
                                percent(headers, requested, 2)),
                        new Sheet.Line(Sheet.Role.TOTAL, 0, "allocated", Sizes.count(allocated), "")),
                Sizes.count(recorded.samples(), "sample") + ": " + Sizes.count(recorded.mallocs(), "malloc") + ", "
                        + Sizes.count(recorded.reallocs(), "realloc") + " and " + Sizes.count(recorded.frees(), "free")
                        + (replay.nanos().isEmpty()
                                ? ""
                                : ", which take " + Sizes.count(recorded.sum(this::nanos)) + " ns in glibc")
                        + ". At the peak, " + Sizes.of(recorded.peak()) + " was allocated.");
    }

    public Sheet types(boolean unicode) {
        long objects = recorded.sum(Recorded.TypeSums::objects);
        long allocated = recorded.sum(Recorded.TypeSums::allocated);
        long time = recorded.sum(this::nanos);
        boolean timed = !replay.nanos().isEmpty();
        return new Sheet(
                "lrrrrrrrrl",
                List.of(
                        "NMT type or owner",
                        "objects",
                        "requested",
                        "bytes",
                        "time ns",
                        "count%",
                        "bytes%",
                        "time%",
                        "overhead",
                        "sizes"),
                recorded.types().stream()
                        .map(type -> new Sheet.Line(
                                Sheet.Role.ITEM,
                                (double) type.allocated() / Math.max(1, allocated),
                                type.name(),
                                Sizes.count(type.objects()),
                                Sizes.count(type.requested()),
                                Sizes.count(type.allocated()),
                                timed ? Sizes.count(nanos(type)) : "",
                                percent(type.objects(), objects, 1),
                                percent(type.allocated(), allocated, 1),
                                timed ? percent(nanos(type), time, 1) : "",
                                percent(type.allocated() - type.requested(), type.requested(), 1),
                                histogram(type.sizes(), unicode)))
                        .toList(),
                "Objects and bytes are live at the end; NMT reports what is requested. Time and sizes are of all calls; the bars start at 0, 32, 64, 128, 256,"
                        + " 512, 1,024, 4,096, 8,192 and 16,896 bytes."
                        + (timed
                                ? " Times are estimates, from a pass of their own that samples a row past a million calls."
                                : ""));
    }

    /** A bar is never lower than that of a smaller count, and only an empty bucket has none. */
    static String histogram(List<Long> counts, boolean unicode) {
        String bars = Style.levels(unicode);
        long most = Collections.max(counts);
        return counts.stream()
                .map(count -> count == 0
                        ? (unicode ? "·" : " ")
                        : String.valueOf(bars.charAt((int) Math.ceil((double) count / most * bars.length()) - 1)))
                .collect(Collectors.joining());
    }

    public Sheet threads() {
        List<Recorded.ThreadSums> all = recorded.threads();
        return new Sheet(
                "lrrrrr",
                List.of("thread", "threads", "mallocs", "reallocs", "frees", "share"),
                all.stream()
                        .limit(mostLines)
                        .map(thread -> new Sheet.Line(
                                Sheet.Role.ITEM,
                                (double) thread.samples() / recorded.samples(),
                                thread.name(),
                                Sizes.count(thread.threads()),
                                Sizes.count(thread.mallocs()),
                                Sizes.count(thread.reallocs()),
                                Sizes.count(thread.frees()),
                                percent(thread.samples(), recorded.samples(), 1)))
                        .toList(),
                all.size() > mostLines ? Sizes.count(all.size() - mostLines, "more name") + " with --all." : "");
    }

    public Sheet virtual() {
        Recorded.Virtual virtual = recorded.virtual();
        return new Sheet(
                "lrr",
                List.of("virtual memory", "samples", "MiB"),
                virtual.steps().stream()
                        .map(step -> new Sheet.Line(
                                Sheet.Role.ITEM,
                                0,
                                Ids.of(step.operation()),
                                Sizes.count(step.samples()),
                                Sizes.mib(step.bytes())))
                        .toList(),
                "At most " + Sizes.of(virtual.peakReserved()) + " was reserved and " + Sizes.of(virtual.peakCommitted())
                        + " committed. It is not replayed.");
    }

    public Sheet mapped() {
        return new Sheet(
                "lrr",
                List.of("mapped at the end", "reserved MiB", "committed MiB"),
                recorded.virtual().owners().stream()
                        .map(held -> new Sheet.Line(
                                Sheet.Role.ITEM,
                                0,
                                held.owner(),
                                Sizes.mib(held.reserved()),
                                Sizes.mib(held.committed())))
                        .toList(),
                "");
    }
}
