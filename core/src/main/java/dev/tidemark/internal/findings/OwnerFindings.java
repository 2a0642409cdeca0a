package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.sources.watch.WatchSample;
import dev.tidemark.internal.tracker.Owner;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a watch shows of one owner. Its exact counter says whether it leaks, and its sampled stacks say where. */
final class OwnerFindings {
    /** The least growth of one stack, whose figure rests on samples. */
    private static final long LEAST_SAMPLED = 2 * MIB;

    /** The JVM's compilers and tables take this much as they warm up. */
    private static final long LEAST_IN_JVM = 24 * MIB;

    /** A rise that has ended, or a fall, is only worth a word from this size. */
    private static final long LEAST_NOTABLE = 16 * MIB;

    private static final int MAX_FINDINGS = 8;

    private final Watch watch;
    private final String owner;
    private final Map<Holder, Rise> rises = new HashMap<>();

    private OwnerFindings(Watch watch, String owner, List<Holder> holders) {
        this.watch = watch;
        this.owner = owner;
        holders.forEach(holder -> rises.put(holder, Rise.of(watch, owner, sample -> sample.held(holder.key()))));
    }

    /** @param jvmExplained whether the growth of the JVM's own malloc has a finding already */
    static List<Finding> of(Watch watch, boolean jvmExplained) {
        Map<String, List<Holder>> byOwner = watch.holders().values().stream()
                .filter(holder -> holder.use() != Use.JVM || !jvmExplained)
                .collect(Collectors.groupingBy(Holder::owner));
        List<Finding> findings = new ArrayList<>();
        for (String owner : watch.end().owners().keySet()) {
            findings.addAll(new OwnerFindings(watch, owner, byOwner.getOrDefault(owner, List.of())).findings());
        }
        return Findings.sorted(findings).stream().limit(MAX_FINDINGS).toList();
    }

    private List<Finding> findings() {
        Map<Holder, Long> leaks = LeakFindings.tooShort(watch) ? Map.of() : leaks();
        List<Finding> findings = new ArrayList<>();
        leaks.forEach((holder, bytes) -> findings.add(leak(holder, bytes)));
        rises.forEach((holder, rise) -> {
            // Beside a leak, the samples are too coarse to say more of the owner's other stacks than that they are
            // large.
            boolean leaking =
                    leaks.keySet().stream().anyMatch(other -> other.key().equals(holder.key()));
            awaitingCollection(holder)
                    .or(() -> leaking
                            ? Optional.empty()
                            : notALeak(holder, leaks.isEmpty() || owner.equals(Owner.JVM) ? rise : null))
                    .ifPresent(findings::add);
        });
        return findings;
    }

    /** The growth of each holder that leaks. */
    private Map<Holder, Long> leaks() {
        Map<Holder, Long> leaks = new HashMap<>();
        rises.forEach((holder, rise) -> {
            boolean candidate = holder.use() == Use.JVM || (holder.hasStack() && holder.use() != Use.NIO_CACHE);
            if (candidate && rise.shape(least(holder)) == Curve.Shape.STEADY) {
                leaks.put(holder, rise.bytes());
            }
        });
        // The JVM's counter mixes the user's buffers with its own working memory, which comes and goes.
        Rise exact = Rise.of(watch, owner, sample -> sample.nativeBytes(owner));
        if (owner.equals(Owner.JVM) || exact.shape(LeakFindings.LEAST_GROWTH) != Curve.Shape.STEADY) {
            return leaks;
        }
        long named = leaks.values().stream().mapToLong(Long::longValue).sum();
        if (named >= exact.bytes() / 2) {
            leaks.replaceAll((holder, bytes) -> Sizes.share(exact.bytes(), bytes, named));
            return leaks;
        }
        // Too few samples for a steady curve of its own: a stack is only blamed if it has much of the rest.
        long rest = exact.bytes() - named;
        Holder blamed = rises.entrySet().stream()
                .filter(rise -> rise.getKey().hasStack()
                        && !leaks.containsKey(rise.getKey())
                        && rise.getValue().bytes() >= rest / 3)
                .max(Comparator.comparingLong(rise -> rise.getValue().bytes()))
                .map(Map.Entry::getKey)
                .orElse(Holder.unsampled(owner, rest));
        leaks.put(blamed, rest);
        return leaks;
    }

    private static long least(Holder holder) {
        return holder.use() == Use.JVM ? LEAST_IN_JVM : LEAST_SAMPLED;
    }

    private Finding leak(Holder holder, long bytes) {
        Culprit culprit = new Culprit(holder);
        List<String> evidence = new ArrayList<>();
        List<String> advice = new ArrayList<>();
        if (watch.lastCollection().isPresent()) {
            evidence.add("It outlived a full collection.");
        } else if (culprit.mayAwaitCollection()) {
            CollectedFigure.doubt(watch, evidence, advice);
        }
        long resident = Forecast.resident(watch, bytes);
        if (resident < bytes / 3 * 2
                && holder.live() <= watch.tracking().gauges().rss()) {
            evidence.add("This counts what is allocated. RSS grew by " + Sizes.of(resident) + ".");
        }
        Forecast.toLimit(watch, bytes).ifPresent(evidence::add);
        if (holder.use() == Use.DIRECT || holder.use() == Use.NETTY_POOL) {
            Forecast.toDirectLimit(watch).ifPresent(evidence::add);
        }
        String summary = "Steady growth in " + culprit.title() + ": about " + Sizes.of(bytes) + " in "
                + Sizes.span(watch.span()) + ", or " + Sizes.rate(bytes, watch.span()) + ".";
        return culprit.finding(culprit.whenGrowing(), bytes, summary, watch.tracking(), evidence, advice);
    }

    private Optional<Finding> awaitingCollection(Holder holder) {
        Culprit culprit = new Culprit(holder);
        // An estimate also falls when a heavy sample goes, so the owner's counter has to agree.
        long swept = Math.min(
                swept(sample -> sample.held(holder.key())), swept(sample -> sample.nativeBytes(owner)) / 2 * 3);
        long fell = Math.min(
                CollectedFigure.atCollections(watch, sample -> sample.held(holder.key())),
                CollectedFigure.atCollections(watch, sample -> sample.nativeBytes(owner)) / 2 * 3);
        if (!culprit.mayAwaitCollection() || (swept < 2 * LEAST_SAMPLED && fell < LEAST_NOTABLE)) {
            return Optional.empty();
        }
        long freed = Math.max(swept, fell);
        String summary = "About " + Sizes.of(freed) + " in " + culprit.title()
                + " was only waiting for a collection, which freed it. This is not a leak, but it builds up again.";
        List<String> advice =
                holder.use() == Use.DIRECT ? GarbageFindings.directBufferAdvice(watch.latest()) : List.of();
        return Optional.of(culprit.finding(Verdict.AWAITING_GC, freed, summary, watch.tracking(), List.of(), advice));
    }

    private long swept(ToLongFunction<WatchSample> figure) {
        return watch.collections().stream()
                .mapToLong(collected -> collected.freed(figure))
                .max()
                .orElse(0);
    }

    /** @param rise null to judge its size alone */
    private Optional<Finding> notALeak(Holder holder, @Nullable Rise rise) {
        WatchSample end = watch.lastCollection().map(Watch.Collected::after).orElse(watch.end());
        Holder now = holder.holding(end.held(holder.key()));
        Culprit culprit = new Culprit(now);

        boolean large = HolderFindings.large(watch.latest(), now);
        Curve.Shape shape = rise == null ? Curve.Shape.FLAT : rise.shape(Math.max(least(holder), LEAST_NOTABLE));
        // What the JVM takes for a while, it mostly gives back.
        if (rise == null || shape == Curve.Shape.FLAT || (holder.use() == Use.JVM && !large)) {
            String evidence = LeakFindings.tooShort(watch)
                    ? "The watch was too short to show whether it grows."
                    : "It did not grow steadily in " + Sizes.span(watch.span()) + ".";
            // Where most blocks are older than the tracker, this is only the part that was replaced, and the last look
            // has all.
            return large && (holder.key().mapped() || HolderFindings.seesMost(watch.latest()))
                    ? Optional.of(HolderFindings.held(now, watch.tracking(), List.of(evidence), List.of()))
                    : Optional.empty();
        }
        boolean unclear =
                (shape == Curve.Shape.UNCLEAR || shape == Curve.Shape.STEADY) && holder.use() != Use.NIO_CACHE;
        String bytes = "about " + Sizes.of(rise.bytes());
        String timeline = unclear
                ? "rose by " + bytes + " and may still be rising. That is too little to go on."
                : shape == Curve.Shape.STEP
                        ? "rose once, by " + bytes + ", and stayed there. That is no leak unless it happens again."
                        : "rose by " + bytes
                                + (shape == Curve.Shape.PLATEAU
                                        ? " and levelled off, as a pool or a cache does."
                                        : ", as a pool does.");
        List<String> advice = unclear || !culprit.pool()
                ? List.of("Check: tidemark leaks " + watch.latest().pid() + " --for "
                        + Math.max(2, watch.span().toMinutes() * 4) + "m")
                : List.of();
        Verdict verdict =
                unclear || (!culprit.pool() && large && shape == Curve.Shape.STEP) ? Verdict.SUSPECT : Verdict.CACHE;
        return Optional.of(culprit.finding(
                verdict,
                now.live(),
                "Memory in " + culprit.title() + " " + timeline,
                watch.tracking(),
                List.of(),
                advice));
    }
}
