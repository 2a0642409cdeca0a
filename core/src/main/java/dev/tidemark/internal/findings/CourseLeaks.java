package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.sources.history.CpuUse;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Owner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** What grows over a history. One leak shows in several courses, and is told once, by the most telling. */
final class CourseLeaks {
    private static final long LEAST = 32 * MIB;
    private static final long LEAST_WARMING = 128 * MIB;
    private static final int LEAST_POINTS = 6;

    private CourseLeaks() {}

    static void addTo(List<Finding> findings, History history) {
        // The tracker's own findings rest on a finer timeline than the owners' here.
        boolean tracked = !history.stacks().sites().isEmpty() && history.tracking() != null;
        Topic topic = null;
        long explained = 0;
        for (Figure figure : Figure.all(history)) {
            if (figure.topic() != topic) {
                topic = figure.topic();
                boolean hasLibraries = topic == Topic.LEDGER || topic == Topic.OWNERS;
                explained = findings.stream()
                        .filter(finding -> finding.verdict() == Verdict.LEAK
                                || (hasLibraries && StateFindings.isFillingCache(finding)))
                        .mapToLong(Finding::bytes)
                        .sum();
            }
            long growth = figure.curve().growth();
            if (!figure.bounded()
                    && !(topic == Topic.NMT
                            && !Collections.disjoint(history.notes(), List.of(History.NMT_CUT, History.NMT_ROUNDED)))
                    && !(tracked && topic == Topic.OWNERS)
                    && growth > 3 * explained
                    && grows(figure, history)
                    && !awaitsCollection(findings, growth)) {
                findings.add(leak(figure, growth, history, findings));
            }
        }
        if (history.timeline(Topic.LEDGER).isEmpty()
                && findings.stream().noneMatch(finding -> finding.verdict() == Verdict.LEAK)) {
            outsideJvm(history).ifPresent(findings::add);
        }
    }

    private static boolean awaitsCollection(List<Finding> findings, long growth) {
        return findings.stream()
                .anyMatch(finding -> finding.verdict() == Verdict.AWAITING_GC && finding.bytes() >= growth / 2);
    }

    /** A recording has few ledgers, so RSS has to show that a row's growth was steady. */
    private static boolean grows(Figure figure, History history) {
        long least = figure.warming() ? LEAST_WARMING : LEAST;
        Curve curve = figure.curve();
        Timeline rss = history.timeline(Topic.RSS);
        Timeline owners = history.timeline(Topic.OWNERS);
        if (figure.name().equals(Kind.MALLOC_IN_USE.id()) && !history.ofMoments()) {
            // The JVM's own malloc is in this row too, and grows while it compiles.
            least += owners.isEmpty()
                    ? LEAST
                    : Math.min(
                            LEAST_WARMING,
                            new Figure(Topic.OWNERS, Owner.JVM, owners).curve().growth());
        }
        if (figure.collectable()
                && curve.largestFall() >= curve.growth() / 2
                && curve.largestFall() < 2 * curve.growth()) {
            // The last ramp of a sawtooth.
            return false;
        } else if (figure.name().equals(Kind.UNATTRIBUTED.id())
                && figure.timeline().points().stream().anyMatch(point -> point.of(Kind.JAVA_HEAP.id()) == 0)) {
            return false;
        } else if (figure.timeline().points().size() >= LEAST_POINTS) {
            return curve.shape(least) == Curve.Shape.STEADY;
        } else if (rss.points().size() >= LEAST_POINTS) {
            Curve whole = new Figure(Topic.RSS, Topic.RSS.id(), rss).curve();
            return curve.growth() >= Math.max(least, whole.growth() / 2) && whole.shape(least) == Curve.Shape.STEADY;
        }
        return history.ofMoments() && curve.growth() >= least + LEAST / 2;
    }

    /** A suspect of the last look that is large enough to be what grew is taken into it. */
    private static Finding leak(Figure figure, long growth, History history, List<Finding> findings) {
        Duration span = Duration.ofMillis(figure.curve().millis());
        int points = figure.timeline().points().size();
        String summary = figure.title() + " grew by " + Sizes.of(growth)
                + (history.timed()
                        ? " in " + Sizes.span(span) + " (" + Sizes.rate(growth, span) + ")"
                        : " over " + points + " readings")
                + ", to " + Sizes.of(figure.timeline().last().of(figure.name())) + ".";
        List<String> evidence = new ArrayList<>();
        if (points < LEAST_POINTS && history.ofMoments()) {
            evidence.add("So few readings cannot tell a leak from a process that is still warming up; six can.");
        }
        CpuUse.Collecting gc = history.cpu().gc();
        if (figure.collectable() && gc != null && gc.count() == 0) {
            evidence.add("No collection ran in that time, so this may only be waiting for one.");
        }
        Optional<Finding> suspect = findings.stream()
                .filter(finding -> finding.verdict() == Verdict.SUSPECT
                        && finding.bytes() >= growth / 2
                        && (figure.topic() == Topic.LEDGER || finding.bytes() <= 2 * growth))
                .min(Comparator.comparingLong(finding ->
                        Math.abs(finding.bytes() - figure.timeline().last().of(figure.name()))));
        suspect.ifPresent(findings::remove);
        suspect.ifPresent(found -> evidence.add("At the end: " + found.summary()));
        return new Finding(
                Verdict.LEAK,
                suspect.map(Finding::subject).orElse(figure.name()),
                growth,
                summary,
                evidence,
                suspect.map(Finding::advice).orElse(List.of(figure.remedy())),
                suspect.map(Finding::frames).orElse(List.of()));
    }

    /** What the JVM has committed need not be resident, so only RSS beyond all of it is surely someone else's. */
    private static Optional<Finding> outsideJvm(History history) {
        boolean nmt = !history.timeline(Topic.NMT).isEmpty();
        Timeline jvm = history.timeline(nmt ? Topic.NMT : Topic.HEAP);
        Timeline rss = history.timeline(Topic.RSS);
        if (jvm.isEmpty() || rss.isEmpty()) {
            return Optional.empty();
        }
        Curve beyond = Curve.of(rss.points(), Timeline.Point::millis, point -> {
            Timeline.Point then = jvm.nearest(point.millis());
            return point.total() - (nmt ? then.total() : then.of(Topic.COMMITTED));
        });
        Timeline.Point last = jvm.last();
        long bytes = Math.min(
                beyond.growth(),
                rss.last().total() - (nmt ? last.total() : last.of(Topic.COMMITTED) + 2 * LEAST_WARMING));
        if (bytes < LEAST || beyond.shape(LEAST) != Curve.Shape.STEADY) {
            return Optional.empty();
        }
        String where = nmt ? "all that NMT counts" : "the heap";
        return Optional.of(new Finding(
                Verdict.LEAK,
                "native memory outside " + (nmt ? "NMT" : "the heap"),
                bytes,
                "RSS grew steadily, by at least " + Sizes.of(bytes) + " beyond " + where + ", in "
                        + Sizes.span(Duration.ofMillis(beyond.millis())) + ".",
                List.of("That is " + (nmt ? "" : "the JVM's own, ")
                        + "a library's, or freed memory that malloc keeps."),
                List.of("Who: 'tidemark memory PID' on the running process tells these apart")));
    }
}
