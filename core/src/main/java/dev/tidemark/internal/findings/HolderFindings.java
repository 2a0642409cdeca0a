package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.tracker.Tracking;
import java.util.List;

/** What holds much now, by the tracker's stacks, with no regard to time. */
final class HolderFindings {
    private static final long LEAST = 32 * MIB;
    private static final long LEAST_IN_FEW = 128 * MIB;
    private static final int FEW_BLOCKS = 4;
    private static final int MAX_FINDINGS = 5;

    private HolderFindings() {}

    /** Whether the tracker saw at least half of malloc's memory in use being allocated. */
    static boolean seesMost(Memory memory) {
        Tracking tracking = memory.tracking();
        long undivided = tracking != null && tracking.run().fromStart()
                ? 0
                : memory.ledger().resident(Kind.MALLOC);
        return tracking != null
                && 2 * tracking.total().live() >= memory.ledger().resident(Kind.MALLOC_IN_USE) + undivided;
    }

    static List<Finding> of(Memory memory, LookTrend trend) {
        Tracking tracking = memory.tracking();
        return tracking == null
                ? List.of()
                : Holder.of(tracking).stream()
                        .filter(holder -> large(memory, holder))
                        .limit(MAX_FINDINGS)
                        .map(holder -> judged(memory, trend, tracking, holder))
                        .toList();
    }

    static boolean large(Memory memory, Holder holder) {
        return Findings.large(
                memory, holder.live(), holder.use() == Use.JVM ? NativeFindings.jvmOwn(memory) : least(holder));
    }

    /** A buffer or two of a fixed size is how many healthy programs work. */
    static long least(Holder holder) {
        if (holder.key().mapped()) {
            return 2 * LEAST;
        }
        return holder.blocks() < FEW_BLOCKS && holder.hasStack() && !new Culprit(holder).pool() ? LEAST_IN_FEW : LEAST;
    }

    static Finding held(Holder holder, Tracking tracking, List<String> evidence, List<String> advice) {
        Culprit culprit = new Culprit(holder);
        return culprit.finding(
                culprit.pool() ? Verdict.CACHE : Verdict.SUSPECT,
                holder.live(),
                "About " + Sizes.of(holder.live()) + " is held by " + culprit.title() + ".",
                tracking,
                evidence,
                advice);
    }

    /** A snapshot has owners and no stacks, so it can only show growth where one holder is most of its owner. */
    private static Finding judged(Memory memory, LookTrend trend, Tracking tracking, Holder holder) {
        Kind kind = holder.largest().mapped() ? Kind.NATIVE_MAPPINGS : Kind.MALLOC_IN_USE;
        long now = memory.ledger().children(kind).stream()
                .filter(child -> child.name().equals(holder.owner()))
                .mapToLong(Row.Child::resident)
                .sum();
        if (trend.baseline() == null || 2 * holder.live() < now) {
            return held(
                    holder,
                    tracking,
                    List.of(),
                    List.of("Check: tidemark leaks " + memory.pid() + " shows whether it grows"));
        }
        return trend.judge(
                held(holder, tracking, List.of(), List.of()),
                new Culprit(holder).whenGrowing(),
                baseline -> baseline.ledger().row(Kind.TIDEMARK).isEmpty() || !baseline.comparable(memory)
                        ? -1
                        : Math.max(0, holder.live() - now + trend.child(baseline, kind, holder.owner())));
    }
}
