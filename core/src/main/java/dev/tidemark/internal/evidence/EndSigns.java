package dev.tidemark.internal.evidence;

import dev.tidemark.internal.linux.OomKill;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the sources saw of a process's end, beside its exit status.
 *
 * @param stall for how long it had been waiting for memory at its limit
 * @param error the message of an {@code OutOfMemoryError} shortly before, or empty
 * @param detail what a crash log, a core or Kubernetes gives as the reason, or empty
 * @param unseen what it allocated after the last reading of its container
 */
public record EndSigns(
        Set<Sign> signs,
        @Nullable Long pid,
        @Nullable OomKill kill,
        @Nullable Duration stall,
        String error,
        String detail,
        long unseen,
        Refusal refusal) {
    public static final EndSigns NONE = of("");

    /** Stands for the message of an error that was only seen to be thrown. */
    public static final String UNKNOWN_ERROR = "unknown";

    public EndSigns {
        signs = Set.copyOf(signs);
    }

    /** A recording keeps these by their names. */
    public enum Sign {
        /** The cgroup's count of OOM kills rose as the process died. */
        KILL_COUNTED,
        /** That count was read after the death, and had not risen. */
        NO_KILL_COUNTED,
        /** A crash of the JVM would have been seen. */
        WATCHED_FOR_A_CRASH,
        ABORTED,
        /** The JVM left as it does under {@code ExitOnOutOfMemoryError}. */
        EXITED_ON_ERROR,
        CRASH_LOG,
        CORE,
        /** The tracker's own thread was held up again and again while the container was at its limit. */
        HELD_UP,
        /** A recording has no end, and is too old to be still going. */
        RECORDER_GONE,
        /** The exit status is that of a container, as Kubernetes or Docker gives it. */
        CONTAINER_STATUS,
        MARKED_OOM_KILLED,
        EVICTED,
        PROBE_FAILED
    }

    public static EndSigns of(String detail, Sign... signs) {
        return new EndSigns(Set.of(signs), null, null, null, "", detail, 0, Refusal.UNKNOWN);
    }

    public static EndSigns of(OomKill kill) {
        return new EndSigns(Set.of(), kill.pid(), kill, null, "", "", 0, Refusal.UNKNOWN);
    }

    public static EndSigns ofUnknownError() {
        return new EndSigns(Set.of(), null, null, null, UNKNOWN_ERROR, "", 0, Refusal.UNKNOWN);
    }

    public boolean has(Sign sign) {
        return signs.contains(sign);
    }

    public EndSigns ofProcess(@Nullable Long id) {
        return new EndSigns(signs, id == null ? pid : id, kill, stall, error, detail, unseen, refusal);
    }

    /** Where both have a part, that of the other stands. */
    public EndSigns with(EndSigns other) {
        return new EndSigns(
                Stream.concat(signs.stream(), other.signs.stream()).collect(Collectors.toSet()),
                other.pid == null ? pid : other.pid,
                other.kill == null ? kill : other.kill,
                other.stall == null ? stall : other.stall,
                other.error.isEmpty() ? error : other.error,
                other.detail.isEmpty() ? detail : other.detail,
                Math.max(unseen, other.unseen),
                other.refusal.equals(Refusal.UNKNOWN) ? refusal : other.refusal);
    }
}
