package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.EndSigns.Sign;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.OomKill;
import dev.tidemark.internal.tracker.Ending;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells how a process died. What a source says outright goes before what the last readings suggest. */
public record DeathRule(Evidence evidence) {
    private static final int SIGKILL = 9;

    /** These are SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV and SIGSYS. */
    private static final Set<Integer> CRASH_SIGNALS = Set.of(4, 5, 6, 7, 8, 11, 31);

    private static final int STATUS_OF_EXIT_ON_ERROR = 3;
    private static final long LEAST_ROOM = 4 * MIB;

    /** A death this soon after the usage came to the limit is no coincidence, even if some of that usage is cache. */
    private static final long JUST_ARRIVED_MILLIS = 2_000;

    private static final Duration SHORTEST_STALL = Duration.ofSeconds(1);

    /** The result is empty for a process that ran on, or that ended as its program meant it to. */
    public Optional<Death> judge() {
        Ending ending = evidence.events().ending();
        return Optional.ofNullable(ending == null ? null : reason(ending)).map(this::death);
    }

    private EndSigns signs() {
        return evidence.events().signs();
    }

    private Death.@Nullable Reason reason(Ending ending) {
        Integer code = ending.code();
        if (signs().kill() != null) {
            return Death.Reason.KERNEL_LOG;
        } else if (signs().has(Sign.MARKED_OOM_KILLED)) {
            return Death.Reason.MARKED_OOM_KILLED;
        } else if (signs().has(Sign.EXITED_ON_ERROR)) {
            return Death.Reason.EXITED_ON_ERROR;
        } else if (signs().has(Sign.CRASH_LOG) || signs().has(Sign.CORE) || signs().has(Sign.ABORTED)) {
            return signs().has(Sign.CRASH_LOG)
                    ? Death.Reason.CRASH_LOG
                    : signs().has(Sign.CORE) ? Death.Reason.CORE : Death.Reason.ABORTED;
        } else if (signs().has(Sign.EVICTED)) {
            return Death.Reason.EVICTED;
        }
        return switch (ending.how()) {
            case STOPPED -> null;
            case EXITED -> ofExit(code);
            case CUT -> signs().has(Sign.RECORDER_GONE) ? byReadings() : null;
            case KILLED, ENDED -> code == null ? ofKill(false) : ofSignal(code - Ending.SIGNALLED);
        };
    }

    private Death.@Nullable Reason ofExit(@Nullable Integer code) {
        if (!signs().error().isEmpty() && (code == null || (code != 0 && !Ending.isSignal(code)))) {
            return Death.Reason.FAILED_AFTER_ERROR;
        }
        return signs().has(Sign.CONTAINER_STATUS) && Objects.equals(code, STATUS_OF_EXIT_ON_ERROR)
                ? Death.Reason.STATUS_OF_ERROR
                : null;
    }

    private Death.Reason ofSignal(int signal) {
        if (CRASH_SIGNALS.contains(signal)) {
            return Death.Reason.CRASH_SIGNAL;
        } else if (signs().has(Sign.PROBE_FAILED)) {
            return Death.Reason.PROBE_FAILED;
        }
        return signal == SIGKILL ? ofKill(true) : Death.Reason.OTHER_SIGNAL;
    }

    private Death.Reason ofKill(boolean bySigkill) {
        boolean noCrash = bySigkill || signs().has(Sign.WATCHED_FOR_A_CRASH);
        Death.Reason suggested = byReadings();
        if (signs().has(Sign.KILL_COUNTED)) {
            return Death.Reason.KILL_COUNTED;
        } else if (signs().has(Sign.NO_KILL_COUNTED)) {
            return noCrash ? Death.Reason.NO_KILL_COUNTED : Death.Reason.NO_SIGN;
        } else if (suggested != null) {
            return suggested;
        } else if (evidence.limits().memory() != null
                && !evidence.meter(Meter.CONTAINER).isEmpty()) {
            return noCrash ? Death.Reason.KILLED_WITH_ROOM : Death.Reason.ENDED_WITH_ROOM;
        }
        return noCrash ? Death.Reason.KILLED_BY_ANYONE : Death.Reason.NO_SIGN;
    }

    /** The kernel drops caches before it kills, so a usage at the limit proves nothing by itself. */
    private Death.@Nullable Reason byReadings() {
        Long limit = evidence.limits().memory();
        Series usage = evidence.meter(Meter.CONTAINER);
        Container container = evidence.limits().container();
        if (limit == null || (usage.isEmpty() && container == null)) {
            return null;
        }
        long little = Math.max(LEAST_ROOM, limit / 50);
        long room = container == null
                ? limit - evidence.size()
                : limit
                        - container.cgroup().charges().used()
                        + container.cgroup().swapLeft();
        boolean atLimit = !usage.isEmpty() && usage.last() >= limit - little;
        boolean justArrived = atLimit && usage.at(usage.end() - JUST_ARRIVED_MILLIS) < limit - 2 * little;
        boolean swaps = container != null && container.cgroup().swapLeft() > little;
        if (room <= little
                || (!swaps && (signs().stall() != null || signs().has(Sign.HELD_UP)))
                || (container == null && justArrived)) {
            return Death.Reason.NO_ROOM_LEFT;
        }
        long step = Math.max(lastStep(evidence.watched(evidence.rss().bytes())), lastStep(usage));
        long left = container == null && !atLimit ? limit - usage.last() : room;
        return left <= little + 2 * step + signs().unseen() ? Death.Reason.HEADING_FOR_THE_LIMIT : null;
    }

    /** The larger of the last two rises from one reading to the next. */
    private static long lastStep(Series series) {
        List<Series.Reading> points = series.points();
        return IntStream.range(Math.max(1, points.size() - 2), points.size())
                .mapToLong(i ->
                        Math.max(0, points.get(i).value() - points.get(i - 1).value()))
                .max()
                .orElse(0);
    }

    private Death death(Death.Reason reason) {
        OomKill kill = signs().kill();
        Long rss = kill != null && kill.rss() != null
                ? kill.rss()
                : evidence.size() > 0 ? Long.valueOf(evidence.size()) : null;
        Death known = new Death(reason, signs().pid(), rss, evidence.limits().memory(), null, null);
        Duration stall = signs().stall();
        return new Death(
                reason,
                known.pid(),
                rss,
                known.limit(),
                stall != null && stall.compareTo(SHORTEST_STALL) >= 0 ? stall : null,
                known.isOomKill() && (kill == null || kill.scope() != OomKill.Scope.MACHINE)
                        ? filler(rss, known.limit())
                        : null);
    }

    private Death.@Nullable Filler filler(@Nullable Long rss, @Nullable Long limit) {
        Container container = evidence.limits().container();
        if (container == null) {
            return rss == null || limit == null
                    ? null
                    : rss + signs().unseen() >= limit / 2 ? Death.Filler.PROCESS : Death.Filler.SOMETHING_ELSE;
        }
        Cgroup.Shares shares = container.shares();
        return Stream.of(
                        Map.entry(Death.Filler.PROCESS, shares.process() + signs().unseen()),
                        Map.entry(Death.Filler.OTHER_PROCESSES, shares.otherProcesses()),
                        Map.entry(Death.Filler.TMPFS, shares.tmpfs()),
                        Map.entry(Death.Filler.KERNEL, shares.kernel()))
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElseThrow();
    }
}
