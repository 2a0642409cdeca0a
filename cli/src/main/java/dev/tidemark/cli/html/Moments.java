package dev.tidemark.cli.html;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.diagnosis.StackTotal;
import dev.tidemark.internal.diagnosis.rules.SpikeRule;
import dev.tidemark.internal.diagnosis.wording.HolderPaths;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Frame;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The data from which the page shows who held memory at a moment, and when each finding came. Times count from the start. */
record Moments(History history, Report report) {
    private static final int MOST_READINGS = 300;
    private static final int MOST_ROWS = 6;
    private static final int MOST_STACKS = 40;

    private long start() {
        return Objects.requireNonNullElse(history.about().start(), 0L);
    }

    Json json() {
        List<Json> marks = new ArrayList<>();
        for (int i = 0; i < report.findings().size(); i++) {
            Finding finding = report.findings().get(i);
            Duration time = finding.peak() != null ? finding.peak() : finding.since();
            if (time != null && !time.isNegative()) {
                marks.add(new Json()
                        .put("finding", i)
                        .put("time", time.toMillis())
                        .put("label", finding.verdict().id() + (finding.peak() == null ? " began" : "")));
            }
        }
        if (report.death() != null && history.about().end() != null) {
            marks.add(new Json().put("time", history.about().end() - start()).put("label", "died"));
        }
        return new Json()
                .put("marks", marks)
                .put(
                        "lists",
                        Stream.of(
                                        list(
                                                "Lines that allocated it, estimated",
                                                stackTimes().stream()
                                                        .map(millis -> reading(
                                                                millis,
                                                                stacksAt(millis).stream()
                                                                        .map(stack -> Map.entry(
                                                                                label(stack.getKey()),
                                                                                stack.getValue()))))
                                                        .toList(),
                                                true),
                                        list(
                                                "Libraries",
                                                libraryTimes().stream()
                                                        .map(millis -> reading(
                                                                millis, librariesAt(millis).entrySet().stream()))
                                                        .toList(),
                                                history.isProfiled()),
                                        list(
                                                "Holders",
                                                history.readings().censuses().stream()
                                                        .filter(census -> !census.holders()
                                                                .holders()
                                                                .isEmpty())
                                                        .map(census -> reading(
                                                                census.millis(),
                                                                census.holders().holders().stream()
                                                                        .map(holder -> Map.entry(
                                                                                HolderPaths.path(holder.path()),
                                                                                holder.bytes()))))
                                                        .toList(),
                                                false))
                                .filter(Objects::nonNull)
                                .toList());
    }

    private static @Nullable Json list(String title, List<Json> readings, boolean estimated) {
        return readings.isEmpty()
                ? null
                : new Json().put("title", title).put("estimated", estimated).put("readings", readings);
    }

    private Json reading(long millis, Stream<Map.Entry<String, Long>> rows) {
        return new Json()
                .put("time", millis - start())
                .put(
                        "rows",
                        rows.filter(row -> row.getValue() >= MIB / 2)
                                .sorted(Map.Entry.<String, Long>comparingByValue()
                                        .reversed())
                                .limit(MOST_ROWS)
                                .map(row -> List.<Object>of(Style.plain(row.getKey()), row.getValue()))
                                .toList());
    }

    private static String label(StackTotal stack) {
        Frame line = stack.line();
        return line == null ? stack.api() : line.text() + " (" + stack.api() + ")";
    }

    private List<StackTotal> stacks() {
        return report.stacks().stream()
                .filter(stack -> !stack.course().isEmpty())
                .sorted(Comparator.comparingLong(stack -> -Math.max(
                        stack.atPeak(),
                        stack.course().points().stream()
                                .mapToLong(Series.Reading::value)
                                .max()
                                .orElse(0))))
                .limit(MOST_STACKS)
                .toList();
    }

    private List<Long> stackTimes() {
        List<Long> read = stacks().stream()
                .flatMap(stack -> stack.course().points().stream())
                .map(Series.Reading::millis)
                .distinct()
                .sorted()
                .toList();
        return Stream.concat(thinned(read).stream(), peakTimes())
                .distinct()
                .sorted()
                .toList();
    }

    private Stream<Long> peakTimes() {
        return stacks().stream()
                .flatMap(stack -> Stream.ofNullable(stack.peak()))
                .flatMap(peak -> Stream.ofNullable(peak.millis()));
    }

    private List<Long> libraryTimes() {
        List<Long> read = history.timeline(Topic.OWNERS).points().stream()
                .map(Timeline.Point::millis)
                .toList();
        return read.isEmpty()
                ? read
                : Stream.concat(thinned(read).stream(), peakTimes())
                        .distinct()
                        .sorted()
                        .toList();
    }

    /** A brief peak falls between two readings of the libraries, and only its stacks have it. */
    private Map<String, Long> librariesAt(long millis) {
        Map<String, Long> held =
                new HashMap<>(history.timeline(Topic.OWNERS).nearest(millis).values());
        stacks().stream()
                .filter(stack ->
                        stack.peak() != null && Objects.equals(stack.peak().millis(), millis))
                .collect(Collectors.groupingBy(StackTotal::library, Collectors.summingLong(StackTotal::atPeak)))
                .forEach((library, bytes) -> held.merge(library, bytes, Math::max));
        return held;
    }

    /** The readings that are nearest to a spike always stay. */
    private List<Long> thinned(List<Long> times) {
        int step = times.size() / MOST_READINGS + 1;
        Stream<Long> spikes = report.findings().stream()
                .flatMap(finding -> Stream.ofNullable(finding.peak()))
                .flatMap(peak ->
                        times.stream()
                                .min(Comparator.comparingLong(time -> Math.abs(time - start() - peak.toMillis())))
                                .stream());
        return Stream.concat(
                        IntStream.range(0, times.size())
                                .filter(i -> i % step == 0 || i == times.size() - 1)
                                .mapToObj(times::get),
                        spikes)
                .distinct()
                .sorted()
                .toList();
    }

    /** What each line held at one of its readings, or at the peak. One that was read only once is left out at other times. */
    List<Map.Entry<StackTotal, Long>> stacksAt(long millis) {
        return stacks().stream()
                .map(stack -> Map.entry(
                        stack,
                        stack.peak() != null && Objects.equals(stack.peak().millis(), millis)
                                ? stack.peak().bytes()
                                : stack.course().start() <= millis
                                        ? Math.min(stack.course().at(millis), mostOf(stack.library(), millis))
                                        : 0L))
                .toList();
    }

    /** A stack is read less often than its library, and cannot have held more than that did. */
    private long mostOf(String library, long millis) {
        Timeline owners = history.timeline(Topic.OWNERS);
        return owners.isEmpty() || !owners.nearest(millis).values().containsKey(library)
                ? Long.MAX_VALUE
                : Math.max(
                        owners.nearest(millis - 500).of(library),
                        owners.nearest(millis + 500).of(library));
    }

    /** The time of the reading of stacks that is nearest to a spike, if one is near enough to be of it. */
    Optional<Long> stacksNear(Duration peak) {
        long millis = start() + peak.toMillis();
        return stackTimes().stream()
                .filter(time -> Math.abs(time - millis) <= SpikeRule.TOGETHER_MILLIS)
                .min(Comparator.comparingLong(time -> Math.abs(time - millis)));
    }
}
