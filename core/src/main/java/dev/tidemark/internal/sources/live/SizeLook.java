package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Readings;
import dev.tidemark.internal.holders.WalkProgress;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.runtime.hotspot.PerfData;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** Reads a JVM for a short while, with no agent and no pause: enough to count what is alive, and to notice a fast leak. */
public final class SizeLook {
    private static final int WALKS = 4;
    private static final Duration BETWEEN_READINGS = Duration.ofMillis(100);

    private SizeLook() {}

    /** The last look, and the evidence of the whole time. */
    public record Seen(Memory memory, Evidence evidence) {}

    public static Seen over(Proc process, Options options, Duration duration, WalkProgress progress) {
        Memory first = MemoryLook.at(process, options);
        Readings readings = new Readings();
        Options walking = new Options(options.readMemory(), options.attach(), Options.HOLDERS_BUDGET, options.cgroup());
        Deadline end = Deadline.after(duration);
        try (Target target = Target.withoutSizes(process, false)) {
            for (Deadline nextWalk = Deadline.now();
                    !end.passed() && !progress.interrupted() && process.alive();
                    LockSupport.parkNanos(BETWEEN_READINGS.toNanos())) {
                readings.add(
                        System.currentTimeMillis(),
                        PerfData.read(process, target.space()).heapCounts());
                if (nextWalk.passed() && end.millisLeft() > duration.toMillis() / WALKS / 2) {
                    nextWalk = Deadline.after(duration.dividedBy(WALKS - 1));
                    Memory now = FollowUpWalk.after(MemoryLook.at(process, options), process, walking, false, progress);
                    LookEvidence.add(readings, now.time().toEpochMilli(), now);
                    Optional.ofNullable(now.tracking())
                            .ifPresent(tracking -> readings.add(now.time().toEpochMilli(), tracking, Long.MAX_VALUE));
                    readings.add(Meter.RSS, now.time().toEpochMilli(), now.rss());
                    Optional.ofNullable(now.holders())
                            .ifPresent(holders ->
                                    readings.add(new Census(now.time().toEpochMilli(), holders)));
                }
            }
        }
        Memory last = FollowUpWalk.after(MemoryLook.at(process, options), process, walking, false, progress);
        return new Seen(last, LookEvidence.since(first.time(), readings, last));
    }
}
