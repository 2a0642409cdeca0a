package dev.tidemark.internal.diagnosis.wording;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.rules.Shortage;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.linux.OomKill;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Makes the finding of an OOM kill that no account explains.
 *
 * @param raise gives the advice to raise the limit that it is told the name of
 */
record KillWording(Evidence evidence, UnaryOperator<String> raise) {
    private static final String NEXT_TIME =
            "Next: 'tidemark jvm-options --state FILE' prints an option with which the next kill leaves the line of code behind";

    Finding of(Shortage shortage) {
        Long limit = evidence.limits().memory();
        OomKill kill = evidence.events().signs().kill();
        return switch (shortage.cause()) {
            case MACHINE_FULL ->
                ShortageWording.finding(
                        shortage,
                        "the machine's memory",
                        "The machine had no memory left, and the kernel chose this process. No limit of its own was reached.",
                        largest(Objects.requireNonNull(kill)),
                        "Fix: run less on this machine, or give each program a limit so that the limits together fit. In Kubernetes, set each pod's memory request to its limit.");
            case DIED_BESIDE_OTHERS ->
                ShortageWording.finding(
                        shortage,
                        "the rest of the container",
                        Sizes.of(shortage.bytes()) + " of the container's limit of "
                                + Sizes.of(Objects.requireNonNull(limit))
                                + " went to something else than this process.",
                        List.of("That is other processes, files in tmpfs or the kernel."),
                        "Who: the kernel's whole report from 'dmesg', or 'tidemark memory PID' on the running process, tells these apart");
            case HEAP_TAKES_THE_LIMIT ->
                ShortageWording.finding(
                        shortage,
                        "Java heap",
                        "The heap alone may grow to " + Sizes.of(shortage.bytes()) + ", and the limit is "
                                + Sizes.of(Objects.requireNonNull(limit))
                                + ". That leaves too little for the rest of the JVM.",
                        List.of(
                                "Garbage alone can fill the heap, so no leak is needed for the kill. Nothing here rules one out."),
                        "Fix: lower -Xmx or raise the limit. 'tidemark size PID' on the running program gives figures that fit.");
            default -> atLimit(shortage, limit, kill);
        };
    }

    private Finding atLimit(Shortage shortage, @Nullable Long limit, @Nullable OomKill kill) {
        String summary =
                "The container needed more than its limit" + (limit == null ? "." : " of " + Sizes.of(limit) + ".");
        if (kill != null && limit == null && evidence.ledger() == null) {
            return ShortageWording.finding(
                    shortage,
                    "limit",
                    "A memory limit was reached. These lines do not say how high it is, or what took the memory.",
                    List.of(
                            "The kernel kills the largest process, even if files in tmpfs or other processes have more."),
                    "Who: give the kernel's whole report, from 'invoked oom-killer' to 'Killed process', or add the output of 'kubectl describe pod NAME'");
        } else if (kill != null && !kill.isOfJava() && evidence.ledger() == null) {
            return ShortageWording.finding(
                    shortage,
                    "limit",
                    summary,
                    List.of("The kernel killed " + kill.name() + ", which is no JVM by its name."),
                    "Fix: raise the limit, or have " + kill.name() + " take less.");
        } else if (evidence.ledger() != null) {
            return ShortageWording.finding(
                    shortage,
                    "limit",
                    summary,
                    List.of("No one part of the JVM stands out."),
                    raise.apply("the limit"));
        }
        return ShortageWording.finding(
                shortage,
                "limit",
                summary,
                List.of("Nothing here says whether the Java heap or native memory took it."),
                "Who: 'tidemark memory PID' on the restarted JVM tells, and 'tidemark leaks PID' shows what grows",
                NEXT_TIME);
    }

    private static List<String> largest(OomKill kill) {
        List<String> others = kill.others().stream()
                .filter(group -> group.bytes() >= MIB)
                .limit(3)
                .map(group ->
                        group.name() + (group.count() > 1 ? " (" + Sizes.count(group.count()) + " processes)" : "")
                                + " with " + Sizes.of(group.bytes()))
                .toList();
        return others.isEmpty() ? List.of() : List.of("The largest others were " + Sentences.list(others) + ".");
    }
}
