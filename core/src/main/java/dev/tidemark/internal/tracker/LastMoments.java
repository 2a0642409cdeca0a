package dev.tidemark.internal.tracker;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.ProcessGroup;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What the tracker kept that tells how its process died.
 *
 * @param container absent without a limit
 * @param stall for how long the process had been waiting for memory at its limit
 * @param error the message of an {@code OutOfMemoryError} in the last minute, or empty
 */
public record LastMoments(
        @Nullable Container container,
        @Nullable Duration stall,
        String error,
        Exit exit,
        @Nullable Integer status) {
    public static final String HEAP = "Java heap space";
    public static final String METASPACE = "Metaspace";
    public static final String THREADS = "unable to create native thread";
    public static final String OTHER_ERROR = "of another kind than heap, metaspace or threads";

    private static final int AT = StateLayout.ENDING;
    private static final long TICK_MILLIS = 100;
    private static final long RECENT_ERROR_MILLIS = 60_000;

    /** A program can catch the signal of an abort, and go on. */
    private static final long RECENT_END_MILLIS = 5_000;

    /** The last call that the process made to end itself. */
    public enum Exit {
        NONE,
        ABORT,
        /** {@code _exit}, which the JVM calls with 3 under {@code ExitOnOutOfMemoryError} and with 1 after a crash. */
        QUICK,
        ORDERLY
    }

    /** The result is empty for a state from before the tracker kept this. */
    static Optional<LastMoments> of(StateBytes bytes) {
        long end = bytes.figure(StateLayout.ELAPSED);
        LongUnaryOperator ago = field -> end - TICK_MILLIS * bytes.u32(AT + (int) field);
        int error = ago.applyAsLong(48) <= RECENT_ERROR_MILLIS ? bytes.u8(AT + 58) : 0;
        Exit exit =
                switch (ago.applyAsLong(52) <= RECENT_END_MILLIS ? bytes.u8(AT + 59) : 0) {
                    case 1 -> Exit.ABORT;
                    case 2 -> Exit.QUICK;
                    case 3 -> Exit.ORDERLY;
                    default -> Exit.NONE;
                };
        return bytes.u8(AT + 56) == 0
                ? Optional.empty()
                : Optional.of(new LastMoments(
                        container(bytes),
                        bytes.u32(AT + 44) == 0 ? null : Duration.ofMillis(Math.max(0, ago.applyAsLong(44))),
                        List.of("", HEAP, METASPACE, THREADS, OTHER_ERROR).get(Math.min(error, 4)),
                        exit,
                        exit == Exit.QUICK || exit == Exit.ORDERLY ? Integer.valueOf(bytes.u8(AT + 60)) : null));
    }

    private static @Nullable Container container(StateBytes bytes) {
        long[] sizes = IntStream.range(0, 10)
                .mapToLong(index -> KIB * bytes.u32(AT + 4 * index))
                .toArray();
        Long limit = bytes.known(StateLayout.LIMIT);
        if (limit == null || sizes[0] == 0 || sizes[1] == 0) {
            return null;
        }
        long kernel = Math.max(0, sizes[0] - sizes[1] - sizes[2] - sizes[3]);
        Cgroup cgroup = Cgroup.of(
                bytes.u8(AT + 57) == 1 ? 1 : 2,
                limit,
                new Cgroup.Charges(
                        sizes[0], sizes[1], sizes[2], sizes[3], 0, sizes[3], kernel, Math.min(kernel, sizes[4])),
                sizes[5] == 0 ? null : new Cgroup.Swap(sizes[5], sizes[6]));
        Cgroup.Shares shares = cgroup.shares(sizes[7], sizes[8], 0);
        ProcessGroup other = new ProcessGroup(
                Names.pattern(bytes.text(AT + 72, 16)),
                (int) Math.min(bytes.u32(AT + 40), Integer.MAX_VALUE),
                Math.min(sizes[9], shares.otherProcesses()));
        return new Container(cgroup, shares, ProcessGroup.byName(List.of(other)));
    }
}
