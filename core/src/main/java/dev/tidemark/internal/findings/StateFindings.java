package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Tick;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The verdicts that a state file allows, by its owners' timelines and its stacks. */
public final class StateFindings {
    private static final long LEAST_LEAK = 8 * MIB;
    private static final long LEAST_SPIKE = 32 * MIB;

    /** What the JVM's own malloc can reach in a healthy run, besides a tenth of the process. */
    private static final long JVM_OWN = 96 * MIB;

    /** A rise that took less than this is a spike, however even. */
    private static final long LEAST_LEAK_MILLIS = 2_000;

    private static final int MAX_HOLDERS = 5;
    private static final String GROWING = " was growing steadily to the end.";

    private final Tracking tracking;
    private final List<Tick> timeline;
    private final long now;

    private StateFindings(SavedState state) {
        this.tracking = state.tracking();
        this.now = tracking.run().elapsed().toMillis();
        this.timeline =
                state.timeline().stream().filter(tick -> tick.millis() <= now).toList();
    }

    /** Most urgent first. */
    public static List<Finding> of(SavedState state) {
        StateFindings judge = new StateFindings(state);
        List<Finding> findings = new ArrayList<>();
        List<Holder> holders = Holder.of(state.tracking());
        holders.stream()
                .flatMap(holder -> judge.held(holder).stream())
                .limit(MAX_HOLDERS)
                .forEach(findings::add);
        holders.stream()
                .flatMap(holder -> judge.pastSpike(holder).stream())
                .limit(MAX_HOLDERS)
                .forEach(findings::add);
        state.tracking()
                .owners()
                .forEach(owner -> judge.withoutStacks(owner, holders).ifPresent(findings::add));
        findings.addAll(HighMarkFindings.of(state));
        if (findings.isEmpty()) {
            findings.addAll(DeathFindings.of(state));
        }
        return Findings.sorted(findings);
    }

    static boolean isFillingCache(Finding finding) {
        return finding.verdict() == Verdict.CACHE && finding.summary().endsWith(GROWING);
    }

    private record TimedBytes(long millis, long bytes) {}

    /** Its owner's timeline for its kind of memory, up to the very end, which may be most of a tick after the last one. */
    private List<TimedBytes> timeline(Holder holder) {
        boolean mapped = holder.key().mapped();
        List<TimedBytes> points = new ArrayList<>();
        timeline.forEach(tick -> points.add(new TimedBytes(
                tick.millis(), (mapped ? tick.mapped() : tick.live()).getOrDefault(holder.owner(), 0L))));
        points.add(new TimedBytes(
                now + 50,
                tracking.owner(holder.owner())
                        .map(owner -> mapped ? owner.mapped() : owner.live())
                        .orElse(0L)));
        return points;
    }

    private Optional<Finding> held(Holder holder) {
        Culprit culprit = new Culprit(holder);
        long rss = tracking.gauges().rss();
        long bytes = holder.live();
        if (bytes < (holder.use() == Use.JVM ? JVM_OWN + rss / 10 : LEAST_LEAK)) {
            return Optional.empty();
        }
        // From when the owner last had nearly all of this less.
        List<TimedBytes> points = timeline(holder);
        long level = points.get(points.size() - 1).bytes() - bytes / 20 * 19;
        int onset = IntStream.range(0, points.size())
                .filter(i -> points.get(i).bytes() <= level)
                .max()
                .orElse(0);
        Curve rise = Curve.of(points.subList(onset, points.size()), TimedBytes::millis, TimedBytes::bytes);
        Curve lastMinute = Curve.of(
                points.stream().filter(point -> point.millis() > now - 60_000).toList(),
                TimedBytes::millis,
                TimedBytes::bytes);
        boolean large = bytes >= HolderFindings.least(holder) && bytes >= Math.min(256 * MIB, rss / 10);
        String title = "About " + Sizes.of(bytes) + " in " + culprit.title();
        // The last ramp of a sawtooth looks like a leak.
        long from = points.get(onset).millis() - 2 * rise.millis() - LEAST_LEAK_MILLIS;
        long fall = Curve.of(
                        // What fell after this holder last took memory was another's.
                        points.stream()
                                .filter(point -> point.millis() >= from
                                        && point.millis()
                                                <= Math.max(
                                                        points.get(onset).millis(), holder.until() + LEAST_LEAK_MILLIS))
                                .toList(),
                        TimedBytes::millis,
                        TimedBytes::bytes)
                .largestFall();
        if (fall >= bytes / 4 * 3 && culprit.hasCleaner()) {
            String summary = title + " was most likely waiting for a collection: it rose, and had fallen by "
                    + Sizes.of(fall) + " before.";
            return Optional.of(culprit.finding(
                            Verdict.AWAITING_GC, bytes, summary, tracking, List.of(), culprit.collectionAdvice()))
                    .filter(finding -> Math.max(bytes, fall) >= LEAST_SPIKE);
        }
        boolean wasHigher = fall >= bytes / 4 * 3 && holder.atPeak() >= bytes + bytes / 5;
        // To a tracker that came late, a full cache that turns over seems to grow.
        boolean replaced = holder.use() == Use.LIBRARY
                && tracking.owner(holder.owner())
                        .filter(owner -> owner.earlierFreed() >= bytes / 2)
                        .isPresent();
        for (Curve curve : wasHigher || replaced ? List.<Curve>of() : List.of(rise, lastMinute)) {
            // The timeline is the owner's, so it is only this holder's if that took memory all along.
            boolean ours =
                    now - holder.until() <= curve.millis() / 4 && holder.until() - holder.since() >= curve.millis() / 2;
            if (ours
                    && curve.millis() >= LEAST_LEAK_MILLIS
                    && curve.shape(Math.max(LEAST_LEAK, bytes / 20) / 2) == Curve.Shape.STEADY
                    && holder.use() != Use.NIO_CACHE
                    && 2 * bytes >= curve.growth()) {
                Duration span = Duration.ofMillis(curve.millis());
                String evidence = holder.owner() + " grew by " + Sizes.of(curve.growth()) + " in the last "
                        + Sizes.span(span) + ", or " + Sizes.rate(curve.growth(), span) + ".";
                return Optional.of(culprit.finding(
                        culprit.whenGrowing(),
                        bytes,
                        title + GROWING,
                        tracking,
                        culprit.hasCleaner()
                                ? List.of(
                                        evidence,
                                        "If no collection ran in that time, it may only have been waiting for one.")
                                : List.of(evidence),
                        List.of()));
            }
        }
        if (large
                && !timeline.isEmpty()
                && rise.millis() < LEAST_LEAK_MILLIS
                && now - holder.until() < LEAST_LEAK_MILLIS
                && tracking.run().status() == Tracking.Status.KILLED) {
            String summary = title + " came in the last " + Sizes.span(Duration.ofMillis(rise.millis()))
                    + " before the process died.";
            return Optional.of(culprit.finding(Verdict.SPIKE, bytes, summary, tracking, List.of(), List.of()));
        }
        return large
                ? Optional.of(HolderFindings.held(
                        holder,
                        tracking,
                        timeline.isEmpty() ? List.of() : List.of("It was not growing steadily at the end."),
                        List.of()))
                : Optional.empty();
    }

    private Optional<Finding> pastSpike(Holder holder) {
        long bytes = holder.atPeak() - holder.live();
        if (bytes < (holder.use() == Use.JVM ? JVM_OWN : LEAST_SPIKE)) {
            return Optional.empty();
        }
        Culprit culprit = new Culprit(holder);
        String summary = "About " + Sizes.of(holder.atPeak()) + " was in " + culprit.title() + " at the peak, "
                + Sizes.span(tracking.total().peakTime()) + " after tracking began, and " + Sizes.of(holder.live())
                + " at the end.";
        return Optional.of(culprit.finding(
                Verdict.SPIKE, bytes, summary, tracking, List.of(), List.of("Limit: size it for the peak.")));
    }

    /** An owner whose stacks are lost or spread thin, or whose own peak was not the total's. */
    private Optional<Finding> withoutStacks(Owner owner, List<Holder> holders) {
        long largest = holders.stream()
                .filter(holder -> holder.owner().equals(owner.name()))
                .mapToLong(holder -> Math.max(holder.live(), holder.atPeak()))
                .max()
                .orElse(0);
        if (owner.name().equals(Owner.JVM)
                || owner.peak() < 2 * LEAST_SPIKE
                || largest >= Math.min(owner.peak() / 4, 256 * MIB)) {
            return Optional.empty();
        }
        boolean past = owner.held() < owner.peak() / 2;
        return Optional.of(new Finding(
                past ? Verdict.SPIKE : Verdict.SUSPECT,
                owner.name(),
                past ? owner.peak() - owner.held() : owner.held(),
                owner.name() + " held " + Sizes.of(owner.held()) + " at the end, and " + Sizes.of(owner.peak())
                        + " at its peak, " + Sizes.span(owner.peakTime()) + " after tracking began.",
                List.of("No single stack accounts for much of it."),
                List.of("Fix: check this library's cache sizes, and that its objects are closed.")));
    }
}
