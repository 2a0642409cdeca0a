package dev.tidemark.internal.sources.ending;

import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.linux.Cgroups;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Proc;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Follows the kernel's count of OOM kills in a process's cgroup, to tell whether its death was one. */
public final class KillCounter {
    /** The kernel counts a kill some time before its process is gone, so the latest readings may have it already. */
    private static final long DYING_NANOS = 3_000_000_000L;

    private record Count(long nanos, long kills) {}

    private final @Nullable Path folder;
    private final Deque<Count> counts = new ArrayDeque<>();

    public KillCounter(Proc process, @Nullable Path namedCgroup) {
        folder = Cgroups.locate(process, namedCgroup).orElse(null);
        read();
    }

    /** Call this again and again while the process lives. */
    public void read() {
        long now = System.nanoTime();
        kills().ifPresent(kills -> counts.add(new Count(now, kills)));
        while (counts.stream().skip(1).anyMatch(count -> now - count.nanos() > DYING_NANOS)) {
            counts.remove();
        }
    }

    /** A container's cgroup goes soon after its last process, and then there is no sign. */
    public EndSigns afterDeath() {
        return kills().filter(kills -> !counts.isEmpty())
                .map(kills -> EndSigns.of(
                        "",
                        kills > counts.element().kills() ? EndSigns.Sign.KILL_COUNTED : EndSigns.Sign.NO_KILL_COUNTED))
                .orElse(EndSigns.NONE);
    }

    private Optional<Long> kills() {
        return Optional.ofNullable(folder)
                .map(cgroup -> Fields.parse(
                                Cgroups.text(cgroup, "memory.events") + Cgroups.text(cgroup, "memory.oom_control"))
                        .number("oom_kill"));
    }
}
