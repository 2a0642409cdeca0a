package dev.tidemark.internal.nmtcost;

import dev.tidemark.internal.base.Spread;
import java.util.List;

/**
 * A program's runs at each level of NMT, with it off first.
 *
 * @param cutOff whether runs were ended after a set time, which makes their wall time no measure
 */
public record NmtCost(List<NmtLevel> levels, int repeats, boolean cutOff) {
    public NmtCost {
        levels = List.copyOf(levels);
    }

    public record NmtLevel(String name, Spread nanos, Spread cpuNanos, Spread peakResident) {}
}
