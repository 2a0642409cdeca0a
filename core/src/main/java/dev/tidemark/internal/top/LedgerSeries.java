package dev.tidemark.internal.top;

import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.live.LookEvidence;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.MemoryLook;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Takes the ledgers of {@code top}, which are costly, as often as its share of time allows. */
public final class LedgerSeries {
    /** A look is followed by a rest this many times as long, so looks take 0.8% of the time. */
    private static final int REST = 125;

    /** The first look also loads our own classes. */
    private static final int FIRST_REST = 20;

    private static final Duration LEAST_REST = Duration.ofSeconds(2);

    private final Proc process;
    private final Options options;
    private Map<Kind, List<Long>> history = Map.of();
    private Duration rest = LEAST_REST;
    private long lastCost = Long.MAX_VALUE;

    public LedgerSeries(Proc process, Options options) {
        this.process = process;
        this.options = options;
    }

    public TopSample.Looks next() {
        long start = System.nanoTime();
        int factor = history.isEmpty() ? FIRST_REST : REST;
        try {
            Memory memory = MemoryLook.at(process, options);
            Map<Kind, List<Long>> extended = new EnumMap<>(Kind.class);
            for (Kind kind : Kind.values()) {
                extended.put(
                        kind,
                        TopSample.extend(
                                history.getOrDefault(kind, List.of()),
                                memory.ledger().resident(kind)));
            }
            history = extended;
            return new TopSample.Looks(
                    memory, Diagnosis.of(LookEvidence.of(memory)).findings(), history);
        } finally {
            // One slow look is a stall of the JVM, which costs us nothing.
            long cost = System.nanoTime() - start;
            rest = Duration.ofNanos(Math.max(LEAST_REST.toNanos(), factor * Math.min(cost, lastCost)));
            lastCost = cost;
        }
    }

    /** How long to wait before the next look. */
    public Duration rest() {
        return rest;
    }
}
