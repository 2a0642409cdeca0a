package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Limits;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import java.util.Optional;

/**
 * A full heap against a container's limit.
 *
 * @param throttles whether the limit is {@code memory.high}
 */
public record HeapFit(Sizing sizing, long max, long limit, boolean throttles) {
    public static Optional<HeapFit> of(Evidence evidence) {
        Limits limits = evidence.limits();
        Container container = limits.container();
        Cgroup.Throttle throttle = container == null ? null : container.cgroup().throttle();
        boolean throttles = throttle != null && (limits.memory() == null || throttle.high() < limits.memory());
        Long limit = throttle != null && throttles ? Long.valueOf(throttle.high()) : limits.memory();
        Long max = limits.heap();
        return limit == null || max == null
                ? Optional.empty()
                : Sizing.of(evidence).map(sizing -> new HeapFit(sizing, max, limit, throttles));
    }

    /** This leaves out the peaks and the margin, so that a limit below it is surely too low. */
    public long needed() {
        return max + sizing.own() + sizing.neighbours() + sizing.kernel(max);
    }
}
