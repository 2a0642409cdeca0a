package dev.tidemark.internal.fleet;

import dev.tidemark.CpuLoad;
import dev.tidemark.internal.base.Names;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;

/**
 * Adds up CPU and allocation by the pattern of the threads' names. A pattern is never dropped, so each total only
 * rises.
 */
public final class PatternTotals {
    static final String OTHERS = "(other threads)";
    static final int MAX_PATTERNS = 30;

    /** Threads that use less than this do not get a pattern of their own. */
    private static final double LEAST_CORES = 0.001;

    private final Map<String, JvmMetrics.PatternUse> totals = new HashMap<>();

    public Map<String, JvmMetrics.PatternUse> add(CpuLoad load) {
        double seconds = load.interval().toNanos() / 1e9;
        Map<String, JvmMetrics.PatternUse> interval = new HashMap<>();
        for (CpuLoad.ThreadLoad thread : load.threads()) {
            Long rate = thread.allocationRate();
            String pattern = Names.pattern(thread.name());
            interval.merge(
                    pattern.substring(0, Math.min(80, pattern.length())),
                    new JvmMetrics.PatternUse(
                            thread.user() * seconds,
                            thread.system() * seconds,
                            rate == null ? null : Math.round(rate * seconds)),
                    JvmMetrics.PatternUse::plus);
        }
        interval.entrySet().stream()
                .sorted(Comparator.comparingDouble(
                        each -> -each.getValue().user() - each.getValue().system()))
                .forEach(each -> {
                    boolean earns = totals.size() < MAX_PATTERNS
                            && each.getValue().user() + each.getValue().system() >= LEAST_CORES * seconds;
                    totals.merge(
                            earns || totals.containsKey(each.getKey()) ? each.getKey() : OTHERS,
                            each.getValue(),
                            JvmMetrics.PatternUse::plus);
                });
        return Map.copyOf(totals);
    }
}
