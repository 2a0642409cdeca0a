package dev.tidemark.internal.tracker;

import dev.tidemark.internal.runtime.HeapCounts;
import java.util.List;
import java.util.Optional;

/**
 * What the tracker knows of the Java heap. Times are milliseconds of tracking.
 *
 * @param samples the sampled objects that no collection has freed
 */
public record TrackedHeap(Sampling sampling, List<Counted> timeline, List<Sample> samples) {
    public static final TrackedHeap NONE = new TrackedHeap(Sampling.OLDER_TRACKER, List.of(), List.of());

    public TrackedHeap {
        timeline = List.copyOf(timeline);
        samples = List.copyOf(samples);
    }

    /** Whether the heap's allocations are sampled, and else why not. The order is that of the state file. */
    public enum Sampling {
        OLDER_TRACKER("an older tracker is in it"),
        NOT_YET("the JVM had only just started"),
        ON(""),
        OFF("that is switched off"),
        NEEDS_11("that takes JDK 11 or later"),
        SPARES_VIRTUAL_THREADS(
                "that would slow its virtual threads until it is restarted. --heap-samples does it anyway"),
        TAKEN("another agent is sampling them");

        private final String reason;

        Sampling(String reason) {
            this.reason = reason;
        }

        public Optional<String> whyNot() {
            return this == ON
                    ? Optional.empty()
                    : Optional.of("The heap's allocations were not sampled, since " + reason + ".");
        }
    }

    public record Counted(long millis, HeapCounts counts) {}

    /**
     * One object.
     *
     * @param slot where the JVM keeps the weak reference to it
     * @param bytes how many it stands for
     * @param survived whether it has outlived a collection
     * @param frames the stack that allocated it, leaf first
     */
    public record Sample(long slot, long bytes, long born, boolean survived, List<Frame> frames) {
        public Sample {
            frames = List.copyOf(frames);
        }
    }
}
