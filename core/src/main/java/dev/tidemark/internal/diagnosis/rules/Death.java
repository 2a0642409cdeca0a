package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.base.Basis;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a process died, and how that is known.
 *
 * @param rss as it was last seen
 * @param stall for how long it had been waiting for memory at its limit
 * @param filler what had most of the container, after an OOM kill
 */
public record Death(
        Reason reason,
        @Nullable Long pid,
        @Nullable Long rss,
        @Nullable Long limit,
        @Nullable Duration stall,
        @Nullable Filler filler) {
    /** The ids are a contract. */
    public enum Cause {
        OOM_KILL,
        OUT_OF_MEMORY_ERROR,
        CRASH,
        KILLED,
        UNKNOWN
    }

    /** What the cause rests on. */
    public enum Reason {
        KERNEL_LOG(Cause.OOM_KILL, Basis.MEASURED),
        MARKED_OOM_KILLED(Cause.OOM_KILL, Basis.MEASURED),
        KILL_COUNTED(Cause.OOM_KILL, Basis.MEASURED),
        NO_ROOM_LEFT(Cause.OOM_KILL, Basis.ESTIMATED),
        HEADING_FOR_THE_LIMIT(Cause.OOM_KILL, Basis.ESTIMATED),
        EXITED_ON_ERROR(Cause.OUT_OF_MEMORY_ERROR, Basis.MEASURED),
        FAILED_AFTER_ERROR(Cause.OUT_OF_MEMORY_ERROR, Basis.MEASURED),
        STATUS_OF_ERROR(Cause.OUT_OF_MEMORY_ERROR, Basis.ESTIMATED),
        CRASH_LOG(Cause.CRASH, Basis.MEASURED),
        CORE(Cause.CRASH, Basis.MEASURED),
        ABORTED(Cause.CRASH, Basis.MEASURED),
        CRASH_SIGNAL(Cause.CRASH, Basis.MEASURED),
        EVICTED(Cause.KILLED, Basis.MEASURED),
        PROBE_FAILED(Cause.KILLED, Basis.ESTIMATED),
        OTHER_SIGNAL(Cause.KILLED, Basis.MEASURED),
        NO_KILL_COUNTED(Cause.KILLED, Basis.MEASURED),
        /** Nothing in the container called for the kill, though the machine or a pod may have. */
        KILLED_WITH_ROOM(Cause.KILLED, Basis.ESTIMATED),
        /** It was SIGKILL, and nothing says who sent it. */
        KILLED_BY_ANYONE(Cause.KILLED, Basis.ESTIMATED),
        ENDED_WITH_ROOM(Cause.UNKNOWN, Basis.ESTIMATED),
        NO_SIGN(Cause.UNKNOWN, Basis.ESTIMATED);

        private final Cause cause;
        private final Basis basis;

        Reason(Cause cause, Basis basis) {
            this.cause = cause;
            this.basis = basis;
        }

        public Basis basis() {
            return basis;
        }
    }

    /** The ids are a contract. */
    public enum Filler {
        PROCESS,
        OTHER_PROCESSES,
        TMPFS,
        KERNEL,
        /** Anything but the process itself. */
        SOMETHING_ELSE
    }

    public Cause cause() {
        return reason.cause;
    }

    public boolean isOomKill() {
        return cause() == Cause.OOM_KILL;
    }
}
