package dev.tidemark.internal.tracker;

import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/**
 * The exact counters of one library, or of all together.
 *
 * @param live malloc's usable bytes
 * @param mapped writable anonymous bytes
 * @param peak the high mark of their sum, which came {@code peakTime} after tracking began
 * @param atTotalPeak their sum when the total was at its own peak
 * @param earlierFreed bytes that it freed and that were allocated before the tracker came
 */
public record Owner(
        String name,
        long live,
        long liveBlocks,
        long mapped,
        long peak,
        long blocksAtPeak,
        Duration peakTime,
        long atTotalPeak,
        long earlierFreed) {
    public static final String JVM = "libjvm.so";

    /** The name of the owner that stands for all of them together. */
    public static final String TOTAL = "total";

    /** The owner of what the C and C++ runtimes allocated for a caller that could not be found. */
    public static final String RUNTIME = "libc and libstdc++";

    /** The owner of what FFM, JNA and JNR allocate through a function that they looked up. */
    public static final String BY_NAME = "malloc called by name";

    /** Returns one figure of each owner, by the owner's name. */
    public static Map<String, Long> byName(Collection<Owner> owners, ToLongFunction<Owner> figure) {
        return owners.stream().collect(Collectors.toMap(Owner::name, figure::applyAsLong, Long::sum));
    }

    public long held() {
        return live + mapped;
    }

    /** What it holds, less the JVM's own mappings: those are its heap, metaspace and code. */
    public long nativeBytes() {
        return name.equals(JVM) ? live : held();
    }
}
