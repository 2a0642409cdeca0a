package dev.tidemark.internal.findings;

import static dev.tidemark.internal.model.Sizes.MIB;

import dev.tidemark.internal.model.Finding;
import dev.tidemark.internal.model.Holder;
import dev.tidemark.internal.model.Kind;
import dev.tidemark.internal.model.Memory;
import dev.tidemark.internal.model.Owner;
import dev.tidemark.internal.model.Pulse;
import dev.tidemark.internal.model.Sizes;
import dev.tidemark.internal.model.Use;
import dev.tidemark.internal.model.Verdict;
import dev.tidemark.internal.model.Watch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The verdicts of a watch. */
public final class LeakFindings {
    /** The least growth that counts, where an owner's exact counter shows it. */
    public static final long LEAST_GROWTH = MIB;

    /** The same for one stack, whose figure rests on samples. */
    private static final long LEAST_SAMPLED = 2 * MIB;

    /** The JVM's compilers and tables take this much as they warm up. */
    private static final long LEAST_IN_JVM = 24 * MIB;

    /** A rise that has ended, or a fall, is only worth a word from this size. */
    private static final long LEAST_NOTABLE = 16 * MIB;

    private static final int MAX_FINDINGS = 8;

    private final Watch watch;
    private final Memory memory;

    private LeakFindings(Watch watch) {
        this.watch = watch;
        this.memory = watch.latest();
    }

    /** Most urgent first, with what the last look adds: a tight limit, or what was large before the watch began. */
    public static List<Finding> of(Watch watch) {
        Map<Kind, List<Finding>> byRow = new EnumMap<>(CountFindings.of(watch));
        // New threads and classes take malloc from the JVM too.
        boolean explained = Stream.of(Kind.THREAD_STACKS, Kind.METASPACE)
                .anyMatch(kind -> !byRow.getOrDefault(kind, List.of()).isEmpty());
        List<Finding> tracked = new LeakFindings(watch).tracked(explained);
        byRow.put(Kind.TIDEMARK, tracked);
        byRow.put(Kind.UNATTRIBUTED, UnhookedFindings.growth(watch).stream().toList());
        if (!HolderFindings.seesMost(watch.latest()) || tracked.isEmpty()) {
            byRow.put(
                    Kind.LIBRARIES,
                    Stream.concat(
                                    byRow.getOrDefault(Kind.LIBRARIES, List.of()).stream(),
                                    UnhookedFindings.collected(watch).stream())
                            .toList());
        }
        List<Finding> findings = watch.last() == null
                ? Findings.sorted(byRow.values().stream().flatMap(List::stream).toList())
                : Findings.of(watch.latest(), null, byRow);
        return folded(findings.stream()
                .filter(finding -> finding.verdict() != Verdict.SPIKE)
                .toList());
    }

    /** What block sizes show of a culprit that has a stack is the same fault, with what came before the watch. */
    private static List<Finding> folded(List<Finding> findings) {
        List<Finding> kept = new ArrayList<>();
        for (Finding finding : findings) {
            int same = IntStream.range(0, kept.size())
                    .filter(i -> finding.frames().isEmpty()
                            && !kept.get(i).frames().isEmpty()
                            && kept.get(i).subject().equals(finding.subject()))
                    .findFirst()
                    .orElse(-1);
            if (same < 0) {
                kept.add(finding);
            } else {
                kept.set(same, kept.get(same).withEvidence("With what came before the watch: " + finding.summary()));
            }
        }
        return List.copyOf(kept);
    }

    /** Too short a watch shows nothing either way. */
    public static boolean tooShort(Watch watch) {
        return watch.pulses().size() < 6 || watch.span().toMillis() < 1_000;
    }

    private List<Finding> tracked(boolean jvmExplained) {
        List<Finding> findings = new ArrayList<>();
        Map<String, List<Holder>> byOwner = watch.holders().values().stream()
                .filter(holder -> holder.use() != Use.JVM || !jvmExplained)
                .sorted(Comparator.comparingLong(
                        holder -> -curve(pulse -> pulse.held(holder.key())).growth()))
                .collect(Collectors.groupingBy(Holder::owner));
        byOwner.forEach((owner, holders) -> findings.addAll(ofOwner(owner, holders)));
        return Findings.sorted(findings).stream().limit(MAX_FINDINGS).toList();
    }

    /** @param holders the fastest growing first */
    private List<Finding> ofOwner(String owner, List<Holder> holders) {
        List<Finding> findings = new ArrayList<>();
        Holder first = holders.get(0);
        ToLongFunction<Pulse> exact = pulse -> pulse.nativeBytes(owner);
        long growth = curve(exact).growth();
        // Where one stack is nearly all of an owner's growth, the exact counter speaks for it.
        boolean alone = !owner.equals(Owner.JVM)
                && growth >= LEAST_GROWTH
                && curve(pulse -> pulse.held(first.key())).growth() >= growth / 4 * 3;
        for (Holder holder : holders) {
            findings.addAll(
                    alone && holder.equals(first)
                            ? judge(holder, exact, LEAST_GROWTH)
                            : judge(
                                    holder,
                                    pulse -> pulse.held(holder.key()),
                                    holder.use() == Use.JVM ? LEAST_IN_JVM : LEAST_SAMPLED));
        }
        // Spread over many stacks, or too thin for the samples to show.
        long named = findings.stream()
                .filter(finding -> finding.verdict() == Verdict.LEAK)
                .mapToLong(Finding::bytes)
                .sum();
        if (!alone && !owner.equals(Owner.JVM) && named < growth / 2) {
            findings.removeIf(finding ->
                    finding.verdict() == Verdict.SUSPECT && curve(exact).shape(LEAST_GROWTH) == Curve.Shape.STEADY);
            leak(
                            first,
                            exact,
                            LEAST_GROWTH,
                            "This is all of " + owner + "'s growth; the stack is the one that grew most.")
                    .ifPresent(leak -> {
                        findings.removeIf(finding -> finding.verdict() == Verdict.LEAK);
                        findings.add(leak);
                    });
        }
        return findings;
    }

    private Curve curve(ToLongFunction<Pulse> figure) {
        return Curve.of(watch.pulses(), Pulse::millis, figure);
    }

    private List<Finding> judge(Holder holder, ToLongFunction<Pulse> figure, long least) {
        List<Finding> findings = new ArrayList<>();
        leak(holder, figure, least, "").ifPresent(findings::add);
        awaitingCollection(holder, figure).ifPresent(findings::add);
        return findings.isEmpty() ? notALeak(holder, figure, least).stream().toList() : findings;
    }

    /** The growth that is neither freed by the last collection nor made up for by older blocks being freed. */
    private long lasting(Holder holder, ToLongFunction<Pulse> figure) {
        long growth = Collected.survivors(watch, figure, curve(figure).growth());
        long direct = watch.end().direct() - watch.start().direct();
        boolean confirmed = holder.owner().equals(Owner.JVM) && holder.use() != Use.JVM && direct >= growth / 2;
        Curve net = curve(pulse -> figure.applyAsLong(pulse) - pulse.earlierFreed(holder.owner()));
        long replaced = watch.end().earlierFreed(holder.owner()) - watch.start().earlierFreed(holder.owner());
        return confirmed || replaced <= growth / 8 ? growth : Math.min(growth, net.growth());
    }

    private Optional<Finding> leak(Holder holder, ToLongFunction<Pulse> figure, long least, String remark) {
        Curve curve = curve(figure);
        long bytes = lasting(holder, figure);
        if (tooShort(watch)
                || curve.shape(least) != Curve.Shape.STEADY
                || bytes < least
                || holder.use() == Use.NIO_CACHE) {
            return Optional.empty();
        }
        Culprit culprit = new Culprit(holder);
        List<String> evidence = new ArrayList<>(remark.isEmpty() ? List.of() : List.of(remark));
        List<String> advice = new ArrayList<>();
        if (watch.lastSweep().isPresent()) {
            evidence.add("It outlived a full collection.");
        } else if (culprit.mayAwaitCollection()) {
            Collected.doubt(watch, evidence, advice);
        }
        Forecast.toLimit(watch, bytes).ifPresent(evidence::add);
        if (holder.use() == Use.DIRECT || holder.use() == Use.NETTY_POOL) {
            Forecast.toDirectLimit(watch).ifPresent(evidence::add);
        }
        String summary = "Steady growth in " + culprit.title() + ": " + Sizes.of(bytes) + " in "
                + Sizes.span(watch.span()) + ", or " + Sizes.rate(bytes, watch.span()) + ".";
        return Optional.of(culprit.finding(Verdict.LEAK, bytes, summary, watch.tracking(), evidence, advice));
    }

    private Optional<Finding> awaitingCollection(Holder holder, ToLongFunction<Pulse> figure) {
        Culprit culprit = new Culprit(holder);
        long swept = watch.sweeps().stream()
                .mapToLong(sweep -> sweep.freed(figure))
                .max()
                .orElse(0);
        long freed = Math.max(swept, Collected.atCollections(watch, figure));
        if (!culprit.mayAwaitCollection() || freed < (freed == swept ? 2 * LEAST_SAMPLED : LEAST_NOTABLE)) {
            return Optional.empty();
        }
        String summary = Sizes.of(freed) + " in " + culprit.title()
                + " was only waiting for a collection, which freed it. This is not a leak, but it builds up again.";
        List<String> advice = holder.use() == Use.DIRECT ? BlockFindings.directBufferAdvice(memory) : List.of();
        return Optional.of(culprit.finding(Verdict.AWAITING_GC, freed, summary, watch.tracking(), List.of(), advice));
    }

    private Optional<Finding> notALeak(Holder holder, ToLongFunction<Pulse> figure, long least) {
        Curve curve = curve(figure);
        Culprit culprit = new Culprit(holder);
        Pulse end = watch.lastSweep().map(Watch.Sweep::after).orElse(watch.end());
        Holder now = holder.holding(end.held(holder.key()));
        boolean large = HolderFindings.large(memory, now);
        long bytes = lasting(holder, figure);
        Curve.Shape shape = bytes < Math.max(least, LEAST_NOTABLE) ? Curve.Shape.FLAT : curve.shape(least);
        // What the JVM takes for a while, it mostly gives back.
        if (shape == Curve.Shape.FLAT || (holder.use() == Use.JVM && !large)) {
            String evidence = tooShort(watch)
                    ? "The watch was too short to show whether it grows."
                    : "It did not grow steadily in " + Sizes.span(watch.span()) + ".";
            return large
                    ? Optional.of(HolderFindings.held(now, watch.tracking(), List.of(evidence), List.of()))
                    : Optional.empty();
        }
        boolean unclear =
                (shape == Curve.Shape.UNCLEAR || shape == Curve.Shape.STEADY) && holder.use() != Use.NIO_CACHE;
        String course = unclear
                ? "rose by " + Sizes.of(bytes) + " and may still be rising. That is too little to go on."
                : shape == Curve.Shape.STEP
                        ? "rose once, by " + Sizes.of(bytes)
                                + ", and stayed there. That is no leak unless it happens again."
                        : "rose by " + Sizes.of(bytes)
                                + (culprit.pool() && shape != Curve.Shape.PLATEAU
                                        ? ", as a pool does."
                                        : " and levelled off, as a pool or a cache does.");
        List<String> advice = unclear || !culprit.pool()
                ? List.of("Check: tidemark leaks " + memory.pid() + " --for "
                        + Math.max(2, watch.span().toMinutes() * 4) + "m")
                : List.of();
        Verdict verdict =
                unclear || (!culprit.pool() && large && shape == Curve.Shape.STEP) ? Verdict.SUSPECT : Verdict.CACHE;
        return Optional.of(new Culprit(now)
                .finding(
                        verdict,
                        now.live(),
                        "Memory in " + culprit.title() + " " + course,
                        watch.tracking(),
                        List.of(),
                        advice));
    }
}
