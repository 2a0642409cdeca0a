package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.rules.Death;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.OomKill;
import dev.tidemark.internal.linux.ProcessGroup;
import dev.tidemark.internal.tracker.Ending;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** The sentences on how a process died. */
public record DeathWording(Evidence evidence, Death death) {
    private static final String TO_BE_SURE =
            " To be sure, give report the output of 'dmesg' or 'kubectl describe pod' too.";

    private EndSigns signs() {
        return evidence.events().signs();
    }

    public String summary() {
        boolean sure = death.reason().basis() == Basis.MEASURED;
        return switch (death.cause()) {
            case OOM_KILL -> subject() + (sure ? " was" : " was most likely") + " OOM-killed" + where() + ".";
            case OUT_OF_MEMORY_ERROR ->
                "It " + (sure ? "" : "most likely ") + "ended with an OutOfMemoryError" + error() + ".";
            case CRASH ->
                (signs().error().isEmpty() ? "It crashed" : "It crashed at an OutOfMemoryError" + error()) + ".";
            case KILLED ->
                switch (death.reason()) {
                    case EVICTED -> "Kubernetes evicted the pod.";
                    case PROBE_FAILED -> "Kubernetes most likely killed it, since its liveness probe failed.";
                    case KILLED_BY_ANYONE -> "It was killed, and nothing here says by whom.";
                    case KILLED_WITH_ROOM -> "It was killed, and most likely not by its container's limit.";
                    default -> "It was killed by " + signal() + ", and not by the kernel for want of memory.";
                };
            case UNKNOWN ->
                death.reason() == Death.Reason.ENDED_WITH_ROOM
                        ? "It was killed or it crashed, and most likely not by its container's limit."
                        : "It has ended, and nothing here says how.";
        };
    }

    private String subject() {
        OomKill kill = signs().kill();
        return kill == null || kill.isOfJava() ? "It" : "The process " + kill.name();
    }

    private String where() {
        OomKill kill = signs().kill();
        Long limit = death.limit();
        if (kill != null && kill.scope() == OomKill.Scope.MACHINE) {
            return ", when the whole machine ran out of memory";
        }
        return limit == null
                ? ""
                : " at "
                        + (kill != null && kill.scope() == OomKill.Scope.PARENT
                                ? "a parent cgroup's"
                                : "its container's")
                        + " limit of " + Sizes.of(limit);
    }

    private String error() {
        return signs().error().isEmpty() || signs().error().equals(EndSigns.UNKNOWN_ERROR)
                ? ""
                : " (" + signs().error() + ")";
    }

    private String signal() {
        Ending ending = evidence.events().ending();
        return ending == null || ending.code() == null
                ? "a signal"
                : Ending.signalName(ending.code() - Ending.SIGNALLED);
    }

    public List<String> details() {
        List<String> lines = new ArrayList<>(List.of(howKnown()));
        Duration stall = death.stall();
        if (stall != null) {
            lines.add("Before that it stalled at the limit for " + Sizes.span(stall)
                    + ", while the kernel kept dropping its code and reading it back.");
        }
        if (!signs().error().isEmpty()
                && death.cause() != Death.Cause.OUT_OF_MEMORY_ERROR
                && death.cause() != Death.Cause.CRASH) {
            lines.add("In its last minute it threw an OutOfMemoryError" + error() + ".");
        }
        Optional.ofNullable(death.filler()).map(this::filled).ifPresent(lines::add);
        OomKill kill = signs().kill();
        if (kill != null && kill.scope() == OomKill.Scope.PARENT) {
            lines.add("The limit is that of " + kill.cgroup()
                    + ", which it shared with all else in there, as the containers of a pod do.");
        }
        if (kill != null && kill.wholeGroup()) {
            lines.add("All processes of the container were killed with it, since memory.oom.group is set.");
        }
        return lines;
    }

    private String howKnown() {
        String detail =
                signs().detail().isEmpty() ? "." : ": " + signs().detail().replaceFirst("\\.?$", ".");
        return switch (death.reason()) {
            case KERNEL_LOG -> "The kernel's log says so" + sizes(Objects.requireNonNull(signs().kill())) + ".";
            case MARKED_OOM_KILLED ->
                "The container's status is OOMKilled. That holds for a kill of any process in it.";
            case KILL_COUNTED -> "The kernel's count of OOM kills in its cgroup rose as it died.";
            case NO_ROOM_LEFT -> "It ended with no sign of an exit, when the container had no room left." + TO_BE_SURE;
            case HEADING_FOR_THE_LIMIT ->
                "It ended with no sign of an exit, while memory was rising so fast that the limit was moments away."
                        + TO_BE_SURE;
            case EXITED_ON_ERROR ->
                "The JVM left with status 3, as it does under -XX:+ExitOnOutOfMemoryError. Its last line of output says what ran out.";
            case FAILED_AFTER_ERROR ->
                "The JVM threw that error, and the program exited soon after. It was not killed.";
            case STATUS_OF_ERROR ->
                "Its exit status is 3, which a JVM gives under -XX:+ExitOnOutOfMemoryError. Its last lines of output would say so.";
            case CRASH_LOG -> "The JVM's own crash report says so" + detail;
            case CORE -> "The core was written at a signal" + detail;
            case ABORTED ->
                "The JVM or a library in it gave up with a fatal error. The JVM's reason is in hs_err_pid*.log, in its working folder or in /tmp.";
            case CRASH_SIGNAL ->
                "Its exit status is that of " + signal()
                        + ". The JVM's reason is in hs_err_pid*.log, in its working folder or in /tmp.";
            case EVICTED ->
                "The pod's status says so" + detail
                        + " The kubelet first evicts the pods that use more than they request.";
            case PROBE_FAILED ->
                "The pod's events have that failure, and the container's status is not OOMKilled. A JVM that is short of memory can be too slow to answer.";
            case OTHER_SIGNAL -> "Its exit status says so.";
            case NO_KILL_COUNTED -> "The kernel's count of OOM kills in its cgroup did not rise.";
            case KILLED_WITH_ROOM ->
                "The container had room" + cache()
                        + ". A pod's limit, a full machine, a failed probe or a person can kill too." + TO_BE_SURE;
            case ENDED_WITH_ROOM -> "The container was not short of memory" + cache() + "." + TO_BE_SURE;
            case KILLED_BY_ANYONE ->
                signs().has(EndSigns.Sign.CONTAINER_STATUS)
                        ? "Its exit status is that of SIGKILL, and the container is not marked OOMKilled. A failed probe, a shutdown that took too long or a full node does that. 'dmesg' on the node shows the last."
                        : "It ended with no sign of an exit or a crash." + TO_BE_SURE;
            case NO_SIGN ->
                signs().has(EndSigns.Sign.NO_KILL_COUNTED)
                        ? "It was no OOM kill: the kernel's count of those in its cgroup did not rise."
                        : TO_BE_SURE.strip();
        };
    }

    private static String sizes(OomKill kill) {
        Long rss = kill.rss();
        Long anonymous = kill.anonymous();
        return ": it killed pid " + kill.pid() + (rss == null ? "" : " with an RSS of " + Sizes.of(rss))
                + (anonymous == null ? "" : ", of which " + Sizes.mib(anonymous) + " was anonymous memory");
    }

    private String cache() {
        long limit = Objects.requireNonNullElse(death.limit(), Long.MAX_VALUE);
        return evidence.meter(Meter.CONTAINER).last() >= limit / 10 * 9
                ? ": what stood at its limit was most likely page cache, which the kernel drops before it kills"
                : "";
    }

    private String filled(Death.Filler filler) {
        Container container = evidence.limits().container();
        OomKill kill = signs().kill();
        String process = kill == null || kill.isOfJava() ? "this JVM" : kill.name();
        long limit = Objects.requireNonNullElse(death.limit(), 0L);
        if (container == null) {
            String share = Sizes.of(Objects.requireNonNullElse(death.rss(), 0L)) + ".";
            return filler == Death.Filler.PROCESS
                    ? "What filled the container: " + process + ", with an RSS of " + share
                    : "What filled the container: other processes, tmpfs or the kernel. The RSS of " + process
                            + " was only " + share;
        }
        Cgroup.Shares shares = container.shares();
        long whole = Math.max(limit, container.cgroup().usage());
        List<String> parts = Stream.of(
                        Map.entry(process, shares.process()),
                        Map.entry("other processes" + names(container), shares.otherProcesses()),
                        Map.entry("tmpfs and shared memory", shares.tmpfs()),
                        Map.entry("the kernel", shares.kernel()))
                .filter(part -> part.getValue() >= whole / 20 || part.getKey().equals(process))
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .map(part -> part.getKey() + " with " + Sizes.of(part.getValue()) + " ("
                        + Sizes.percent(part.getValue(), whole) + ")")
                .toList();
        return "What filled the container: " + Sentences.list(parts) + "."
                + (signs().unseen() >= whole / 20
                        ? " After that reading, the JVM allocated " + Sizes.of(signs().unseen()) + " more."
                        : "");
    }

    private static String names(Container container) {
        List<String> names = container.others().stream()
                .filter(group -> group.bytes() >= container.shares().otherProcesses() / 5)
                .limit(3)
                .map(ProcessGroup::name)
                .toList();
        return names.isEmpty() ? "" : " (" + String.join(", ", names) + ")";
    }
}
