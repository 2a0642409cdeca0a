package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Limits;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A full heap against a container's limit.
 *
 * @param own the rest of the JVM
 * @param neighbours the container's other processes and its files in memory
 * @param tables the part of the rest that is the collector's tables
 * @param throttles whether the limit is {@code memory.high}
 */
public record HeapFit(long max, long own, long neighbours, long tables, long limit, boolean throttles) {
    private static final long STEP = 16 * MIB;

    /** The collector's tables grow with the heap, by about this fraction of it. */
    private static final long TABLES_DIVISOR = 25;

    public static Optional<HeapFit> of(Evidence evidence) {
        Limits limits = evidence.limits();
        Ledger ledger = evidence.ledger();
        Container container = limits.container();
        Cgroup.Throttle throttle = container == null ? null : container.cgroup().throttle();
        boolean throttles = throttle != null && (limits.memory() == null || throttle.high() < limits.memory());
        Long limit = throttle != null && throttles ? Long.valueOf(throttle.high()) : limits.memory();
        if (limit == null
                || limits.heap() == null
                || ledger == null
                || ledger.row(Kind.JAVA_HEAP).isEmpty()) {
            return Optional.empty();
        }
        long all = ledger.rows().stream().mapToLong(Row::resident).sum();
        long unreclaimable = Objects.requireNonNullElse(
                limits.unreclaimable(), all - ledger.resident(Kind.MAPPED_FILES) - ledger.resident(Kind.LIBRARIES));
        // Kernel memory is left out, since much of it is cache that is dropped under pressure.
        long neighbours = container == null
                ? 0
                : container.shares().otherProcesses() + container.shares().tmpfs();
        return Optional.of(new HeapFit(
                limits.heap(),
                Math.max(0, unreclaimable - evidence.heapResident()),
                neighbours,
                ledger.resident(Kind.GC),
                limit,
                throttles));
    }

    public long needed() {
        return max + own + neighbours;
    }

    /** The largest heap that leaves a twentieth of the limit free, for the kernel and for what comes and goes. */
    public OptionalLong heapThatFits() {
        long room = limit - limit / 20 - (own + neighbours - tables);
        long fits = room / (TABLES_DIVISOR + 1) * TABLES_DIVISOR / STEP * STEP;
        return fits >= 2 * STEP ? OptionalLong.of(fits) : OptionalLong.empty();
    }

    public long limitThatFits() {
        return Sizes.alignUp((needed() + Math.max(0, max / TABLES_DIVISOR - tables)) / 19 * 20, STEP);
    }
}
