package dev.tidemark.internal.replay.plan;

import dev.tidemark.internal.replay.trace.MallocTrace;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * The sums of a malloc trace. Bytes and objects are net of frees: what is live at its end. {@code allocated} is {@code
 * requested}, NMT's headers and the allocator's rounding.
 *
 * @param peak the high mark of the usable bytes
 * @param unknownFrees how many frees were of blocks from before the trace
 */
public record Recorded(
        MallocTrace trace,
        long mallocs,
        long reallocs,
        long frees,
        long unknownFrees,
        long peak,
        List<TypeSums> types,
        List<ThreadSums> threads,
        Virtual virtual) {
    /** The lower bounds of a histogram's buckets, which are NMTBenchmark's and one below them. */
    public static final List<Long> BUCKETS = List.of(0L, 32L, 64L, 128L, 256L, 512L, 1024L, 4096L, 8192L, 16896L);

    public Recorded {
        types = List.copyOf(types);
        threads = List.copyOf(threads);
    }

    /**
     * An NMT type, or the owner of blocks that have none.
     *
     * @param row its number in the plan
     * @param sizes how many of its allocations, freed or not, fell in each of {@link #BUCKETS}
     */
    public record TypeSums(
            int row,
            String name,
            boolean nmt,
            long samples,
            long objects,
            long requested,
            long headers,
            long allocated,
            List<Long> sizes) {
        public TypeSums {
            sizes = List.copyOf(sizes);
        }
    }

    /** All threads of one name. */
    public record ThreadSums(String name, long threads, long mallocs, long reallocs, long frees) {
        public long samples() {
            return mallocs + reallocs + frees;
        }

        public ThreadSums plus(ThreadSums other) {
            return new ThreadSums(
                    name,
                    threads + other.threads,
                    mallocs + other.mallocs,
                    reallocs + other.reallocs,
                    frees + other.frees);
        }
    }

    /** What was done to anonymous memory, past malloc. */
    public record Virtual(List<Step> steps, List<Held> owners, long peakReserved, long peakCommitted) {
        public Virtual {
            steps = List.copyOf(steps);
            owners = List.copyOf(owners);
        }
    }

    public enum Operation {
        RESERVE,
        COMMIT,
        UNCOMMIT,
        RELEASE
    }

    public record Step(Operation operation, long samples, long bytes) {}

    public record Held(String owner, long reserved, long committed) {}

    public long samples() {
        return mallocs + reallocs + frees;
    }

    public long sum(ToLongFunction<TypeSums> figure) {
        return types.stream().mapToLong(figure).sum();
    }

    /** What the program and NMT asked malloc for, and still hold. */
    public long live() {
        return sum(TypeSums::requested) + sum(TypeSums::headers);
    }
}
