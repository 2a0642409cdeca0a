package dev.tidemark.internal.sources.files;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.OomKill;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.imports.CgroupFiles;
import dev.tidemark.internal.sources.imports.ContainerStatus;
import dev.tidemark.internal.sources.imports.StatusText;
import dev.tidemark.internal.tracker.Ending;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the kernel, Kubernetes and a cgroup say of a process from outside. They know it by other ids than it has itself, and speak of
 * other processes too. So they are added last, and only where they fit what the other files say.
 */
final class OutsideFiles {
    private static final long CLOCKS_DIFFER = 10_000;
    private static final int BY_SIGKILL = Ending.SIGNALLED + 9;

    /** An earlier time is an uptime, and no date. */
    private static final long DATED = Instant.parse("2001-01-01T00:00:00Z").toEpochMilli();

    final List<OomKill> kills = new ArrayList<>();
    final List<ContainerStatus> statuses = new ArrayList<>();
    final CgroupFiles cgroup = new CgroupFiles();

    /** {@code process} is absent if no other file was given. */
    History addTo(@Nullable History process) {
        if (process != null && kills.isEmpty() && statuses.isEmpty() && cgroup.isEmpty()) {
            return process;
        }
        History.Builder draft = process == null ? new History.Builder() : process.toBuilder();
        if (!statuses.isEmpty()) {
            addStatus(draft, process == null);
        }
        if (!cgroup.isEmpty()) {
            addCgroup(draft, process);
        }
        if (!kills.isEmpty()) {
            addKill(draft, process == null);
        }
        return draft.build();
    }

    /** A cgroup's limit is rounded down to pages. */
    private static boolean mayBeSame(@Nullable Long limit, @Nullable Long other) {
        return limit == null || other == null || Math.abs(limit - other) < MIB;
    }

    private void addStatus(History.Builder draft, boolean alone) {
        draft.formats.add("container's status");
        ContainerStatus status = statuses.stream()
                .filter(each -> mayBeSame(each.limit(), draft.limit))
                .max(Comparator.comparing(ContainerStatus::hasFailed)
                        .thenComparing(each -> each.maxHeap() != null)
                        // When one container is OOM-killed, the others of its pod can follow within moments.
                        .thenComparing(each -> Objects.requireNonNullElse(each.finished(), Instant.EPOCH)
                                .truncatedTo(ChronoUnit.HOURS))
                        .thenComparing(each -> each.signs().has(EndSigns.Sign.MARKED_OOM_KILLED))
                        .thenComparing(each -> Objects.requireNonNullElse(each.finished(), Instant.EPOCH))
                        .thenComparing(each -> Objects.requireNonNullElse(each.limit(), 0L)))
                .orElse(null);
        if (status == null) {
            draft.notes.add(
                    "No container in the status has this process's limit, so it is left out. Report it alone to see it.");
            return;
        }
        draft.limit = draft.limit != null ? draft.limit : status.limit();
        draft.maxHeap = draft.maxHeap != null ? draft.maxHeap : status.maxHeap();
        Instant finished = status.finished();
        Instant started = Objects.requireNonNullElse(status.started(), Instant.EPOCH);
        if (alone) {
            draft.name = status.name().isEmpty() ? null : status.name();
            draft.start = finished == null ? null : (status.started() == null ? finished : started).toEpochMilli();
            draft.end = finished == null ? null : finished.toEpochMilli();
            draft.event = status.restarts() > 0
                    ? "The container was restarted " + Sizes.count(status.restarts(), "time") + "."
                    : status.ending() == null ? "No container of it has ended." : null;
        } else if (finished != null
                && draft.end != null
                && draft.build().isDated()
                && !(draft.end > started.toEpochMilli() - CLOCKS_DIFFER
                        && draft.end < finished.toEpochMilli() + CLOCKS_DIFFER)) {
            draft.notes.add("The container's status is of another run, which ended at " + finished
                    + ". Report it alone to see it.");
            return;
        }
        if (status.ending() != null) {
            draft.ending = status.ending();
            draft.signs = draft.signs.with(status.signs());
        }
        List<String> others = statuses.stream()
                .filter(each -> !each.name().equals(status.name()) && each.hasFailed())
                .map(ContainerStatus::lastEnd)
                .limit(History.MAX_NOTES)
                .toList();
        if (!others.isEmpty()) {
            draft.notes.add("Other containers have ended too: " + String.join("; ", others) + ".");
        }
    }

    private void addCgroup(History.Builder draft, @Nullable History process) {
        draft.formats.add("memory.stat");
        draft.limit = cgroup.limit() != null ? cgroup.limit() : draft.limit;
        Cgroup group = cgroup.cgroup(draft.limit).orElse(null);
        if (group == null && process == null && draft.formats.size() == 1) {
            throw new Problem(
                    "these files of a cgroup do not say what is in it",
                    "add its memory.stat, or give the output of 'grep . /sys/fs/cgroup/memory.*'");
        } else if (group == null) {
            return;
        } else if (draft.ending != null && draft.ending.how() != Ending.How.STOPPED) {
            // It cannot have been read at the death, and is most likely of the container that came next.
            draft.notes.add(
                    "The cgroup's files are not from the moment of the death, so they are left out. Report them alone to see them.");
            return;
        }
        Map<String, Long> status = Optional.ofNullable(process)
                .map(history -> history.breakdowns().get(Breakdown.Origin.STATUS))
                .map(Breakdown::committed)
                .orElse(Map.of());
        History.LedgerAt at = draft.ledger;
        long anonymous = status.getOrDefault(
                StatusText.ANONYMOUS,
                at == null
                        ? 0
                        : at.rss()
                                - at.ledger().resident(Kind.LIBRARIES)
                                - at.ledger().resident(Kind.MAPPED_FILES));
        draft.container =
                new Container(group, group.shares(anonymous, status.getOrDefault(StatusText.SHARED, 0L), 0), List.of());
        if (Objects.requireNonNullElse(group.oomKills(), 0L) > 0) {
            draft.event = "The kernel has counted " + Sizes.count(Objects.requireNonNull(group.oomKills()), "OOM kill")
                    + " in this cgroup. 'dmesg' has their reports.";
        }
        if (group.ceiling() == null) {
            draft.notes.add(
                    "No limit is known, so there is no telling how full the container is. 'grep . /sys/fs/cgroup/memory.*' prints it with the rest.");
        }
    }

    private void addKill(History.Builder draft, boolean alone) {
        draft.formats.add("kernel's log");
        draft.kills = kills;
        boolean mustFit = !alone || !statuses.isEmpty();
        // Of equals the last is taken.
        Comparator<OomKill> fit = Comparator.<OomKill, Boolean>comparing(
                        kill -> !alone && Objects.equals(kill.pid(), draft.pid))
                .thenComparing(OomKill::isOfJava)
                .thenComparing(kill ->
                        draft.rss == null || kill.rss() == null || draft.ending == null || !draft.ending.abrupt()
                                ? 0
                                : -Math.abs(kill.rss() - draft.rss) / (16 * MIB));
        OomKill kill = kills.stream()
                .filter(each -> !mustFit || (mayBeOf(draft, each, alone) && (!alone || mayBeOfContainer(draft, each))))
                .reduce((one, other) -> fit.compare(one, other) > 0 ? one : other)
                .orElse(null);
        if (kill == null) {
            draft.notes.add(
                    "No kill in the kernel's log fits this process, by its name, its time, its limit, its size and how it ended. Report the log alone to see its kills.");
            return;
        } else if (!alone && draft.pid != null && draft.pid != kill.pid()) {
            draft.notes.add(
                    "The kernel killed pid " + kill.pid()
                            + ". That is taken for this process, since a container has pids of its own and nothing else differs.");
        } else if (alone && mustFit) {
            draft.notes.add("The kill of pid " + kill.pid()
                    + " is taken for this container's, since nothing in the log differs from its status.");
        }
        draft.name = draft.name != null ? draft.name : kill.name();
        draft.pid = draft.pid != null ? draft.pid : Long.valueOf(kill.pid());
        draft.rss = draft.rss != null ? draft.rss : kill.rss();
        draft.limit = kill.limit() != null ? kill.limit() : draft.limit;
        draft.container = kill.container() != null ? kill.container() : draft.container;
        draft.ending = new Ending(Ending.How.KILLED, draft.ending == null ? null : draft.ending.code());
        draft.signs = draft.signs.with(EndSigns.of(kill));
        if (alone && draft.event == null && !kill.time().isEmpty()) {
            draft.event = "The time of the kill in the log is " + kill.time() + ".";
        }
    }

    private static boolean mayBeOf(History.Builder draft, OomKill kill, boolean ofAnyProcess) {
        Ending ending = draft.ending;
        // A container is marked for the kill of any process in it, whatever became of its first.
        boolean endedOtherwise = (ending != null
                        && !draft.signs.has(EndSigns.Sign.MARKED_OOM_KILLED)
                        && (ending.how() == Ending.How.EXITED
                                || (ending.code() != null && ending.code() != BY_SIGKILL)))
                || (ending != null
                        && ending.abrupt()
                        && draft.end != null
                        && draft.end > DATED
                        && !kill.mayBeAt(Instant.ofEpochMilli(draft.end)))
                || Stream.of(
                                EndSigns.Sign.ABORTED,
                                EndSigns.Sign.CRASH_LOG,
                                EndSigns.Sign.CORE,
                                EndSigns.Sign.NO_KILL_COUNTED)
                        .anyMatch(draft.signs::has);
        // Only the last moments of a process say how large it was at its death.
        boolean otherSize = ending != null
                && ending.abrupt()
                && draft.rss != null
                && kill.rss() != null
                && (kill.rss() < draft.rss / 4 * 3 || kill.rss() > 2 * draft.rss + draft.signs.unseen());
        return !endedOtherwise
                && !otherSize
                && (ofAnyProcess || kill.isOfJava() || Objects.equals(kill.pid(), draft.pid))
                && ((kill.scope() == OomKill.Scope.PARENT && !Objects.equals(draft.limit, kill.limit()))
                        ? draft.limit == null || kill.limit() == null || kill.limit() >= draft.limit
                        : mayBeSame(kill.limit(), draft.limit));
    }

    /** A status has no pid and no size, and a node has many containers. So a few lines of its log have to say more than that something was killed. */
    private static boolean mayBeOfContainer(History.Builder draft, OomKill kill) {
        if (kill.limit() != null && draft.limit != null) {
            return draft.ending != null;
        }
        boolean large = kill.rss() != null && (draft.limit == null || kill.rss() >= draft.limit / 2);
        return draft.ending != null && kill.isOfJava() && (kill.scope() == OomKill.Scope.MACHINE || large);
    }
}
