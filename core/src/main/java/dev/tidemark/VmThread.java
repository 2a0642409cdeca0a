package dev.tidemark;

import java.lang.Thread.State;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A thread of the process. One that is not {@link ThreadKind#JAVA} has only a name, a tid and CPU time.
 *
 * @param id {@code Thread.getId()}
 * @param tid the kernel's id, as {@code top -H} shows it
 * @param stack leaf first
 * @param awaited the lock that it is blocked on, waits on or is parked for
 * @param ownerId the thread that holds that lock
 * @param allocated Java heap bytes since it started
 */
public record VmThread(
        String name,
        ThreadKind kind,
        @Nullable Long id,
        @Nullable Integer tid,
        @Nullable State state,
        boolean inNative,
        List<StackTraceElement> stack,
        List<Lock> held,
        @Nullable Lock awaited,
        @Nullable Long ownerId,
        @Nullable String ownerName,
        @Nullable Contention contention,
        @Nullable Duration userTime,
        @Nullable Duration systemTime,
        @Nullable Long allocated) {
    public VmThread {
        stack = List.copyOf(stack);
        held = List.copyOf(held);
    }

    /**
     * A monitor or an ownable synchronizer.
     *
     * @param depth for a monitor that is held, the index of the frame that took it
     */
    public record Lock(
            String className, int identityHash, @Nullable Integer depth) {
        /** The lock's name, as {@code Object.toString} would give it. */
        public String name() {
            return className + "@" + Integer.toHexString(identityHash);
        }
    }

    /**
     * How often and how long a thread has blocked on monitors, and waited, slept or parked. The times need {@link
     * Switch#THREAD_CONTENTION_MONITORING}.
     *
     * @param since when a baseline was taken for these; null if there is none
     */
    public record Contention(
            long blocked,
            @Nullable Duration blockedTime,
            long waited,
            @Nullable Duration waitedTime,
            @Nullable Instant since) {}
}
