package dev.tidemark.internal.fleet;

import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.vitals.Vitals;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code serve} last saw of one JVM. Each part is absent until it has been read, and has its own time.
 *
 * @param labels its version, collector, container and host name, where those are known
 * @param cpu seconds since it was first seen, by the pattern of its threads' names
 */
public record JvmMetrics(
        Identity process,
        Map<String, String> labels,
        @Nullable Timed<Vitals> vitals,
        @Nullable Cgroup cgroup,
        ProcessTotals totals,
        Map<String, PatternUse> cpu,
        @Nullable Timed<Breakdown> nmt,
        @Nullable Timed<LookFigures> look) {
    public JvmMetrics {
        labels = Map.copyOf(labels);
        cpu = Map.copyOf(cpu);
    }

    /** A value, and the {@link System#nanoTime} at which it was read. */
    public record Timed<T>(long nanos, T value) {
        public static <T> Timed<T> now(T value) {
            return new Timed<>(System.nanoTime(), value);
        }
    }

    /** The process's own totals, since it started. */
    public record ProcessTotals(double user, double system, int threads) {}

    public record PatternUse(
            double user, double system, @Nullable Long allocated) {
        public PatternUse plus(PatternUse other) {
            return new PatternUse(
                    user + other.user,
                    system + other.system,
                    other.allocated == null
                            ? allocated
                            : Long.valueOf(other.allocated + (allocated == null ? 0 : allocated)));
        }
    }

    /** The part of a look that the metrics need. */
    public record LookFigures(Map<String, Long> ledger, List<Owner> owners, List<Finding> findings) {
        public LookFigures {
            ledger = Map.copyOf(ledger);
            owners = List.copyOf(owners);
            findings = List.copyOf(findings);
        }
    }
}
