package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Ending;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What rose and fell again, or shot up just before the process died. */
final class CourseSpikes {
    private static final long LEAST = 32 * MIB;

    /** Peaks that lie this close are one event. Ledgers are not taken every second. */
    private static final long TOGETHER_MILLIS = 5_000;

    private static final long LAST_MILLIS = 5_000;
    private static final int MAX_SPIKES = 5;

    /** The time is absent if the peak came before anyone looked. */
    private record Spike(
            Figure figure, long peak, long height, @Nullable Long millis, String sentence) {
        boolean sameAs(Spike other) {
            boolean together = (millis == null || other.millis == null)
                    ? other.figure.topic() == Topic.RSS
                    : Math.abs(millis - other.millis) <= TOGETHER_MILLIS;
            boolean alike = Math.abs(height - other.height) <= height / 5;
            return figure.topic() != other.figure.topic() && (alike || (together && height >= other.height / 3));
        }
    }

    private final History history;

    private CourseSpikes(History history) {
        this.history = history;
    }

    static void addTo(List<Finding> findings, History history) {
        CourseSpikes judge = new CourseSpikes(history);
        List<Spike> spikes = new ArrayList<>();
        Stream.of(Breakdown.Origin.NAMED, Breakdown.Origin.NMT)
                .forEach(source -> judge.ofPeaks(source).forEach(spikes::add));
        List<Figure> figures = new ArrayList<>(Figure.all(history));
        history.timeline(Topic.RSS)
                .names()
                .forEach(name -> figures.add(new Figure(Topic.RSS, name, history.timeline(Topic.RSS))));
        // Readings of several processes are no course.
        boolean unrelated = history.ofMoments() && history.notes().contains(History.SEVERAL_PROCESSES);
        for (Figure figure : unrelated ? List.<Figure>of() : figures) {
            if (spikes.stream()
                    .noneMatch(spike -> spike.figure().topic() == figure.topic()
                            && spike.figure().name().equals(figure.name()))) {
                judge.fell(figure).or(() -> judge.atEnd(figure, findings)).ifPresent(spikes::add);
            }
        }
        // A look says the same of NMT's peaks, without the time.
        if (!spikes.isEmpty()) {
            findings.removeIf(finding -> finding.verdict() == Verdict.SPIKE
                    && finding.evidence().stream().anyMatch(line -> line.startsWith("RSS peaked")));
        }
        // A look in the middle of a collection cannot tell whose the buffers are.
        if (findings.stream().anyMatch(finding -> finding.verdict() == Verdict.AWAITING_GC)) {
            spikes.removeIf(spike ->
                    spike.figure().collectable() || spike.figure().name().equals(Kind.UNATTRIBUTED.id()));
        }
        for (int told = 0; !spikes.isEmpty() && told < MAX_SPIKES; told++) {
            Spike leader = spikes.remove(0);
            List<Spike> same = spikes.stream().filter(leader::sameAs).toList();
            spikes.removeAll(same);
            findings.add(judge.finding(leader, same, findings));
        }
    }

    /** The JVM's own peaks catch what falls between two samples. */
    private Stream<Spike> ofPeaks(Breakdown.Origin source) {
        Topic topic = source == Breakdown.Origin.NAMED ? Topic.NAMED : Topic.NMT;
        return Stream.ofNullable(history.breakdowns().get(source))
                .flatMap(breakdown -> breakdown.categories().stream())
                .filter(category -> category.peak() != null
                        && category.peak().basis() == Basis.MEASURED
                        && !category.type().equals("Java Heap"))
                .filter(category -> large(category.highest() - category.committed(), category.highest()))
                .map(category -> {
                    Category.Peak peak = Objects.requireNonNull(category.peak());
                    Long millis = peak.millis();
                    String when = millis != null
                            ? " " + history.when(millis)
                            : history.ofMoments() ? "" : " before its first sample";
                    return new Spike(
                            new Figure(topic, category.type(), Timeline.NONE),
                            peak.committed(),
                            peak.committed() - category.committed(),
                            millis,
                            " peaked at " + Sizes.of(peak.committed())
                                    + (peak.count() == null ? "" : " in " + Sizes.count(peak.count(), "block")) + when
                                    + ", and was " + Sizes.of(category.committed()) + " at the end.");
                });
    }

    private static boolean large(long height, long peak) {
        return height >= Math.max(LEAST, peak / 5);
    }

    private Optional<Spike> fell(Figure figure) {
        Timeline.Point peak = figure.timeline().peak(figure.name());
        long value = peak.of(figure.name());
        long before = lowest(figure, point -> point.millis() <= peak.millis());
        long after = lowest(figure, point -> point.millis() >= peak.millis());
        long height = value - Math.max(before, after);
        // Freed memory that is kept is another row's spike, and a row that is lost for one look is none.
        boolean echo = figure.topic() == Topic.LEDGER
                && (figure.name().equals(Kind.MALLOC_RETAINED.id())
                        || figure.name().equals(Kind.MALLOC.id()));
        return Optional.of(new Spike(
                        figure,
                        value,
                        height,
                        peak.millis(),
                        " peaked at " + Sizes.of(value) + " " + history.when(peak.millis()) + ", and fell to "
                                + Sizes.of(after) + "."))
                .filter(spike -> large(height, value) && !echo);
    }

    private static long lowest(Figure figure, Predicate<Timeline.Point> when) {
        return figure.timeline().points().stream()
                .filter(when)
                .mapToLong(point -> point.of(figure.name()))
                .min()
                .orElse(0);
    }

    private Optional<Spike> atEnd(Figure figure, List<Finding> findings) {
        Ending ending = history.about().ending();
        Timeline.Point last = figure.timeline().last();
        Timeline.Point earlier = figure.timeline().points().stream()
                .filter(point -> point.millis() <= last.millis() - LAST_MILLIS)
                .reduce((first, second) -> second)
                .orElse(figure.timeline().first());
        long value = last.of(figure.name());
        long height = value - earlier.of(figure.name());
        boolean leak = findings.stream()
                .anyMatch(finding -> finding.verdict() == Verdict.LEAK && finding.bytes() >= height / 2);
        return Optional.of(new Spike(
                        figure,
                        value,
                        height,
                        last.millis(),
                        " rose by " + Sizes.of(height) + ", to " + Sizes.of(value) + ", just before the process ended "
                                + history.when(Objects.requireNonNullElse(
                                        history.about().end(), last.millis())) + "."))
                .filter(spike -> ending != null
                        && ending.abrupt()
                        && !leak
                        && large(
                                height,
                                Objects.requireNonNullElse(history.levels().rss(), value)));
    }

    /** A spike that the tracker has found has a stack, and is taken into this one. */
    private Finding finding(Spike spike, List<Spike> same, List<Finding> findings) {
        List<String> evidence = new ArrayList<>();
        Optional<Finding> tracked = findings.stream()
                .filter(finding -> finding.verdict() == Verdict.SPIKE
                        && history.findings().contains(finding)
                        && Math.abs(finding.bytes() - spike.height()) <= Math.max(finding.bytes(), spike.height()) / 2)
                .findFirst();
        tracked.ifPresent(findings::remove);
        tracked.ifPresent(finding -> evidence.add(finding.summary()));
        same.forEach(other -> evidence.add(other.figure().title() + other.sentence()));
        if (spike.figure().topic() == Topic.NAMED && spike.figure().timeline().isEmpty()) {
            evidence.add("If it has both blocks and address space, this adds their peaks, and is an upper bound.");
        }
        History.LedgerAt high = history.ledger();
        Long millis = spike.millis();
        if (tracked.isEmpty()
                && high != null
                && high.millis() != null
                && millis != null
                && Math.abs(high.millis() - millis) <= TOGETHER_MILLIS) {
            high.findings().stream()
                    .filter(finding -> finding.verdict() == Verdict.SUSPECT)
                    .findFirst()
                    .ifPresent(finding -> evidence.add("At the peak: " + finding.summary()));
        }
        String remedy = spike.figure().remedy();
        return new Finding(
                Verdict.SPIKE,
                spike.figure().name(),
                spike.height(),
                spike.figure().title() + spike.sentence(),
                evidence,
                tracked.map(Finding::advice)
                        .orElse(
                                remedy.startsWith("Code")
                                        ? Stream.of(
                                                        "Limit: size it for the peak.",
                                                        "Code: 'tidemark record PID --track' keeps the stacks that hold memory at the peak")
                                                .limit(history.stacks().sites().isEmpty() ? 2 : 1)
                                                .toList()
                                        : List.of(remedy)),
                tracked.map(Finding::frames).orElse(List.of()));
    }
}
