package dev.tidemark.agent;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Permits;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.runtime.Peaks;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Emits the events of NMT and of the named categories. The events of one period share a reading of NMT. */
final class CategorySampler {
    private static final Duration FRESH = Duration.ofMillis(50);
    private static final boolean JDK_HAS_USAGE = Runtime.version().feature() >= 20;

    private final Peaks peaks = new Peaks();
    private final Guard reader = new Guard("NMT events", this::readNmt);
    private @Nullable Connection connection;
    private @Nullable Breakdown nmt;
    private Deadline stale = Deadline.now();

    private void readNmt() {
        nmt = null;
        if (connection == null) {
            connection = new Connection(
                    Proc.self(), new Permits(new Options(false, true, Duration.ZERO, null), false, false, false));
        }
        nmt = connection.nmt().map(peaks::add).orElse(null);
    }

    private synchronized List<Breakdown> breakdowns(boolean withNmt) {
        if (withNmt && stale.passed()) {
            reader.run();
            stale = Deadline.after(FRESH);
        }
        return Stream.concat(Stream.ofNullable(withNmt ? nmt : null), MemoryCategory.breakdown().stream())
                .toList();
    }

    private static boolean named(Breakdown breakdown) {
        return breakdown.source() == Breakdown.Origin.NAMED;
    }

    void usage() {
        for (Breakdown breakdown : breakdowns(!JDK_HAS_USAGE)) {
            for (Category category : breakdown.categories()) {
                AgentEvents.UsageEvent event = new AgentEvents.UsageEvent();
                event.type = category.type();
                event.reserved = AgentEvents.orAbsent(category.reserved());
                event.committed = category.committed();
                event.count = AgentEvents.orAbsent(category.count());
                event.named = named(breakdown);
                event.commit();
            }
        }
    }

    void total() {
        for (Breakdown breakdown : breakdowns(!JDK_HAS_USAGE)) {
            Category total = Objects.requireNonNull(breakdown.total());
            AgentEvents.Total event = new AgentEvents.Total();
            event.reserved = AgentEvents.orAbsent(total.reserved());
            event.committed = total.committed();
            event.count = AgentEvents.orAbsent(total.count());
            event.named = named(breakdown);
            event.commit();
        }
    }

    void peaks() {
        for (Breakdown breakdown : breakdowns(true)) {
            for (Category category : breakdown.categories()) {
                Category.Peak peak = Objects.requireNonNull(category.peak());
                AgentEvents.PeakEvent event = new AgentEvents.PeakEvent();
                event.type = category.type();
                event.peakReserved = AgentEvents.orAbsent(peak.reserved());
                event.peakCommitted = peak.committed();
                event.countAtPeak = AgentEvents.orAbsent(peak.count());
                event.estimated = peak.basis() == Basis.ESTIMATED;
                event.named = named(breakdown);
                event.commit();
            }
        }
    }

    void totalPeak() {
        for (Breakdown breakdown : breakdowns(true)) {
            Category.Peak peak = Objects.requireNonNull(
                    Objects.requireNonNull(breakdown.total()).peak());
            AgentEvents.TotalPeak event = new AgentEvents.TotalPeak();
            event.peakReserved = AgentEvents.orAbsent(peak.reserved());
            event.peakCommitted = peak.committed();
            event.countAtPeak = AgentEvents.orAbsent(peak.count());
            event.estimated = peak.basis() == Basis.ESTIMATED;
            event.named = named(breakdown);
            event.commit();
        }
    }
}
