package dev.tidemark.internal.evidence;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.tracker.Tracking;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The process that the evidence is of, and how far we could see into it.
 *
 * @param pid absent unless it is running here, so that a command could be given for it
 * @param main its main class or jar, or empty
 * @param jdk its feature version, such as 17, or 0 if that is unknown
 * @param vm absent unless the JVM itself was asked
 * @param libraries the file names of its native libraries
 * @param holders who holds its memory, if its heap was walked
 * @param repeated the bytes that RSS counts more than once
 */
public record ProcessFacts(
        @Nullable Long pid,
        String main,
        int jdk,
        @Nullable Vm vm,
        Malloc malloc,
        List<String> libraries,
        Tracker tracker,
        boolean readMemory,
        boolean attach,
        @Nullable Holders holders,
        long repeated) {
    private static final Pattern FEATURE = Pattern.compile("(?:JDK )?(?:1\\.)?(\\d{1,3})\\b");

    public ProcessFacts {
        libraries = List.copyOf(libraries);
    }

    /** When the tracker came. */
    public enum Tracker {
        NEVER,
        LATE,
        AT_START;

        public static Tracker of(@Nullable Tracking tracking) {
            return tracking == null ? NEVER : tracking.run().fromStart() ? AT_START : LATE;
        }
    }

    /** From a version such as {@code 1.8.0_412} or {@code JDK 21.0.2}. */
    public static int jdk(@Nullable String version) {
        Matcher feature = FEATURE.matcher(Objects.requireNonNullElse(version, ""));
        return feature.lookingAt() ? Integer.parseInt(feature.group(1)) : 0;
    }

    public boolean tracked() {
        return tracker != Tracker.NEVER;
    }

    /** Whether a walk for holders was made, and left no doubt. */
    public boolean walkedInFull() {
        return holders != null && holders.doubt() == null;
    }

    public boolean has(Vm.Trait trait) {
        return vm != null && vm.has(trait);
    }

    /** As it stands in a command that we suggest. */
    public String pidInCommand() {
        return pid == null ? "PID" : pid.toString();
    }
}
