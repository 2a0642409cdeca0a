package dev.tidemark.internal.model;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What {@code leaks} saw.
 *
 * @param last absent if the process ended
 * @param holders each as it was at its largest
 * @param sweeps the collections that {@code --gc} ran, before the first pulse and after the last
 * @param sweepRefused whether one was asked for and did not run
 * @param descriptors how many more are open than at first, by the pattern of what they point to
 * @param notes what cut the watch short, and what it could not do
 */
public record Watch(
        Memory first,
        @Nullable Memory last,
        Tracking tracking,
        List<Pulse> pulses,
        Map<Holder.Key, Holder> holders,
        List<Sweep> sweeps,
        boolean sweepRefused,
        Map<String, Long> descriptors,
        @Nullable Long maxDescriptors,
        List<String> notes) {
    public Watch {
        pulses = List.copyOf(pulses);
        holders = Map.copyOf(holders);
        sweeps = List.copyOf(sweeps);
        descriptors = Map.copyOf(descriptors);
        notes = List.copyOf(notes);
    }

    /** A full collection, and the lowest point after it. */
    public record Sweep(Pulse before, Pulse after) {
        public long freed(ToLongFunction<Pulse> figure) {
            return figure.applyAsLong(before) - figure.applyAsLong(after);
        }
    }

    public Pulse start() {
        return pulses.get(0);
    }

    public Pulse end() {
        return pulses.get(pulses.size() - 1);
    }

    public Duration span() {
        return Duration.ofMillis(end().millis() - start().millis());
    }

    public Memory latest() {
        return last == null ? first : last;
    }

    /** Of malloc's memory in use, how much the tracker did not see being allocated. */
    public @Nullable Long allocatedEarlier() {
        Long inUse = latest().malloc().inUse();
        Tracking then = latest().tracking();
        return inUse == null || then == null
                ? null
                : Math.max(0, inUse - then.total().live());
    }

    /** The collection at the end, if one was run. */
    public Optional<Sweep> lastSweep() {
        return sweeps.stream()
                .filter(sweep -> sweep.after().millis() > end().millis())
                .findFirst();
    }
}
