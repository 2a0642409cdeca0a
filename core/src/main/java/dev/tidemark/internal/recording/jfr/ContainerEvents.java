package dev.tidemark.internal.recording.jfr;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.Refusal;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.ProcessGroup;
import dev.tidemark.internal.sources.ending.ProcessEnd;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Ending;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The container, and how the process ended. */
final class ContainerEvents {
    /** A recorder writes a chunk every few seconds, so one that has written none for this long is gone. */
    private static final Duration SILENCE = Duration.ofSeconds(30);

    private final History.Builder draft;
    private boolean processSeen;
    private @Nullable Long firstKills;
    private long kills;
    private boolean countedAfterDeath;
    private boolean roseAtTheEnd;
    private @Nullable Container last;

    ContainerEvents(History.Builder draft) {
        this.draft = draft;
    }

    /** {@code process} is the part of the usage that is the process's own. */
    static void write(Chunks chunks, long now, Cgroup cgroup, @Nullable Long process) {
        Cgroup.Charges charges = cgroup.charges();
        chunks.add(
                EventKind.CONTAINER,
                now,
                cgroup.usage(),
                cgroup.reclaimable(),
                cgroup.limit(),
                cgroup.oomKills(),
                charges.anonymous(),
                charges.sharedMemory(),
                process,
                cgroup.swapLeft());
    }

    static void write(Chunks chunks, long now, ProcessEnd end) {
        Container container = end.container();
        if (container != null) {
            Cgroup cgroup = container.cgroup();
            Cgroup.Charges charges = cgroup.charges();
            ProcessGroup other = container.others().stream().findFirst().orElse(new ProcessGroup("", 0, 0));
            chunks.add(
                    EventKind.LAST_CONTAINER,
                    now,
                    cgroup.version(),
                    cgroup.limit(),
                    charges.usage(),
                    charges.anonymous(),
                    charges.sharedMemory(),
                    charges.pageCache(),
                    charges.kernelCache(),
                    container.shares().process(),
                    cgroup.swap() == null ? 0 : cgroup.swap().used(),
                    cgroup.swapLeft(),
                    other.name(),
                    other.count(),
                    other.bytes());
        }
        EndSigns signs = end.signs();
        chunks.add(
                EventKind.END,
                now,
                end.ending().how().id(),
                end.ending().code(),
                RecordingWriter.lines(
                        signs.signs().stream().map(Enum::name).sorted().toList()),
                signs.stall() == null ? null : signs.stall().toMillis(),
                signs.error(),
                signs.unseen());
    }

    /** Each reading of the container follows one of the process, except for the one that is taken after its death. */
    void processSeen() {
        processSeen = true;
    }

    void container(long time, EventValues event) {
        Long counted = event.known("oomKills");
        if (counted != null) {
            countedAfterDeath = !processSeen && firstKills != null;
            roseAtTheEnd = counted > kills;
            firstKills = firstKills == null ? counted : firstKills;
            kills = counted;
        }
        draft.limit = event.known("limit");
        if (draft.limit != null && processSeen) {
            long cache = event.number("reclaimable");
            draft.add(Topic.CONTAINER, time, Math.max(0, event.number("usage") - cache));
            // A sandbox may have no memory.stat.
            last = event.known("process") == null || event.number("anonymous") == 0
                    ? null
                    : container(event, 2, cache, List.of());
        }
        processSeen = false;
    }

    void lastContainer(EventValues event) {
        ProcessGroup other =
                new ProcessGroup(event.text("otherName"), (int) event.number("otherCount"), event.number("otherBytes"));
        last = container(
                event,
                event.number("version") == 1 ? 1 : 2,
                event.number("cache"),
                ProcessGroup.byName(List.of(other)));
    }

    private static Container container(EventValues event, int version, long cache, List<ProcessGroup> others) {
        long usage = event.number("usage");
        long anonymous = event.number("anonymous");
        long shared = event.number("sharedMemory");
        long kernel = Math.max(0, usage - anonymous - shared - cache);
        long process = event.number("process");
        Cgroup.Swap swap = new Cgroup.Swap(event.number("swap"), event.number("swapLeft"));
        Cgroup cgroup = Cgroup.of(
                version,
                event.known("limit"),
                new Cgroup.Charges(
                        usage,
                        anonymous,
                        shared,
                        cache,
                        0,
                        cache,
                        kernel,
                        Math.min(kernel, event.number("kernelCache"))),
                swap.used() + swap.left() == 0 ? null : swap);
        return new Container(cgroup, cgroup.shares(process, Math.max(0, process - anonymous), 0), others);
    }

    void end(EventValues event) {
        Long code = event.known("exitStatus");
        Stream.of(Ending.How.values())
                .filter(how -> how.id().equals(event.text("how")))
                .findFirst()
                .ifPresent(how -> draft.ending = new Ending(how, code == null ? null : code.intValue()));
        List<String> names = event.text("signs").lines().toList();
        Long stall = event.known("stall");
        draft.signs = draft.signs.with(new EndSigns(
                Stream.of(EndSigns.Sign.values())
                        .filter(sign -> names.contains(sign.name()))
                        .collect(Collectors.toSet()),
                null,
                null,
                stall == null ? null : Duration.ofMillis(stall),
                event.text("error"),
                "",
                event.number("unseen"),
                Refusal.UNKNOWN));
        // An older recording has only the counts.
        if (event.raw("signs") == null && countedAfterDeath && roseAtTheEnd) {
            draft.signs = draft.signs.with(EndSigns.of("", EndSigns.Sign.KILL_COUNTED));
        }
    }

    /** {@code end} is the time of the last event. */
    void finish(long end) {
        boolean cut = draft.ending == null;
        Ending ending = Objects.requireNonNullElse(draft.ending, new Ending(Ending.How.CUT, null));
        boolean gone = cut && Instant.ofEpochMilli(end).plus(SILENCE).isBefore(Instant.now());
        draft.ending = ending;
        draft.signs = gone ? draft.signs.with(EndSigns.of("", EndSigns.Sign.RECORDER_GONE)) : draft.signs;
        draft.container = gone || (!cut && ending.how() != Ending.How.STOPPED) ? last : null;
        long others =
                firstKills == null ? 0 : kills - firstKills - (draft.signs.has(EndSigns.Sign.KILL_COUNTED) ? 1 : 0);
        if (others > 0) {
            draft.event = "The kernel counted " + Sizes.count(kills - Objects.requireNonNull(firstKills), "OOM kill")
                    + " in its container during the recording.";
        }
    }
}
