package dev.tidemark.internal.cpu;

import dev.tidemark.CpuLoad;
import dev.tidemark.internal.model.Names;
import dev.tidemark.internal.model.Sighting;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;

/** CPU and allocation added up by the pattern of the threads' names. A pattern keeps its place, so each total only rises. */
public final class PatternTotals {
    static final String OTHERS = "(other threads)";
    static final int MAX_PATTERNS = 30;

    /** Threads that do less than this do not use up the places. */
    private static final double LEAST_CORES = 0.001;

    private final Map<String, Sighting.Use> totals = new HashMap<>();

    public Map<String, Sighting.Use> add(CpuLoad load) {
        double seconds = load.interval().toNanos() / 1e9;
        Map<String, Sighting.Use> interval = new HashMap<>();
        for (CpuLoad.ThreadLoad thread : load.threads()) {
            Long rate = thread.allocationRate();
            String pattern = Names.pattern(thread.name());
            interval.merge(
                    pattern.substring(0, Math.min(80, pattern.length())),
                    new Sighting.Use(
                            thread.user() * seconds,
                            thread.system() * seconds,
                            rate == null ? null : Math.round(rate * seconds)),
                    Sighting.Use::plus);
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
                            Sighting.Use::plus);
                });
        return Map.copyOf(totals);
    }
}
