package dev.tidemark.internal.diagnosis.wording;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Setting;
import dev.tidemark.internal.diagnosis.rules.HeapFit;
import dev.tidemark.internal.diagnosis.rules.Judgement;
import dev.tidemark.internal.diagnosis.rules.LiveHeap;
import dev.tidemark.internal.diagnosis.rules.Shortage;
import dev.tidemark.internal.diagnosis.rules.Sizing;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Makes a finding of a limit that does not hold what it has to. */
public record ShortageWording(Evidence evidence, Setting setting, List<Judgement> judgements, boolean anyLeak) {
    private static final String SHRINK = ", or shrink the largest row below.";

    public ShortageWording {
        judgements = List.copyOf(judgements);
    }

    public Finding of(Shortage shortage) {
        long bytes = shortage.bytes();
        return switch (shortage.cause()) {
            case TMPFS ->
                neighbour(
                        shortage,
                        "tmpfs",
                        "files in tmpfs and shared memory",
                        "Fix: see what is in /dev/shm, /tmp and memory-backed volumes (df -t tmpfs), and move it to a disk.");
            case OTHER_PROCESSES ->
                neighbour(
                        shortage,
                        "other processes",
                        "other processes in the same cgroup" + others(),
                        "Fix: end them, or give them a limit of their own. ps -eo pid,ppid,rss,args in the container shows who started them.");
            case KERNEL ->
                cgroup().version() == 2 || evidence.events().signs().kill() != null
                        ? neighbour(
                                shortage,
                                "kernel memory",
                                "kernel memory that cannot be reclaimed, such as socket buffers and page tables",
                                "Fix: see which in the cgroup's memory.stat; for sockets, ss -m shows the connections with full buffers.")
                        : neighbour(
                                shortage,
                                "kernel memory",
                                "the kernel, and cgroup v1 does not tell how much of that is cache that it would drop before a kill",
                                "Check: slabtop on the host. If dentry and inode caches lead, this is harmless.");
            case HEAP_TOO_LARGE -> heap(shortage, HeapFit.of(evidence).orElseThrow());
            case THROTTLED -> throttled(shortage);
            case SWAPPING ->
                finding(
                        shortage,
                        "swap",
                        "The container holds " + Sizes.of(ceiling().used() + bytes)
                                + " in memory and swap together, and its "
                                + ceiling().name() + " is " + Sizes.of(ceiling().size()) + ".",
                        Stream.concat(swap(), waiting()).toList(),
                        raise());
            case FULL ->
                finding(
                        shortage,
                        "limit",
                        "Only " + Sizes.of(ceiling().left()) + " is left under the limit of "
                                + Sizes.of(ceiling().size()) + ", even once caches are reclaimed.",
                        Stream.concat(
                                        Stream.of((container().tellsProcessesApart()
                                                        ? "This process holds "
                                                                + Sizes.of(container()
                                                                        .shares()
                                                                        .process())
                                                        : "Its processes hold "
                                                                + Sizes.of(container()
                                                                        .shares()
                                                                        .otherProcesses()))
                                                + " of it."
                                                + (cgroup().swapLeft() > 0
                                                        ? " After that, " + Sizes.of(cgroup().swapLeft())
                                                                + " can go to swap before the kernel kills."
                                                        : "")),
                                        waiting())
                                .toList(),
                        raise());
            case RECLAIMING ->
                finding(
                        shortage,
                        "memory pressure",
                        "With its caches, the container is at its " + ceiling().name() + " of " + Sizes.of(bytes)
                                + ", and it is slowed down while the kernel reclaims them.",
                        waiting().toList(),
                        raise());
            case MAPPINGS -> mappings(shortage);
            case HEAP_FULL -> finding(shortage, "Java heap", heapFull(bytes), List.of(), largerHeap());
            case HEAP_TOO_SMALL ->
                finding(
                        shortage,
                        HeapWording.SUBJECT,
                        "The Java heap is too small for what it holds: "
                                + new HeapWording(evidence, setting, LiveHeap.of(evidence)).fullness() + ".",
                        List.of(),
                        largerHeap());
            case ERROR_WITH_ROOM ->
                finding(
                        shortage,
                        "OutOfMemoryError",
                        "The JVM threw an OutOfMemoryError, though most of its heap was free.",
                        List.of("Either metaspace was full, or one allocation asked for more than the heap has."),
                        "Check: the error's message. For 'Metaspace', 'tidemark leaks PID' shows what loads classes. Otherwise the fault is at the top of its stack.");
            case THREAD_REFUSED -> new RefusalWording(evidence.events().signs().refusal()).thread(shortage);
            case MEMORY_REFUSED -> new RefusalWording(evidence.events().signs().refusal()).memory(shortage);
            case METASPACE_FULL ->
                finding(
                        shortage,
                        "metaspace",
                        "The JVM ran out of metaspace, where it keeps its classes.",
                        List.of(),
                        "Who: 'tidemark leaks PID' on the running program shows whether classes keep being loaded, and by what",
                        "Fix: if their number is steady, raise -XX:MaxMetaspaceSize.");
            case MACHINE_FULL, HEAP_TAKES_THE_LIMIT, DIED_AT_LIMIT, DIED_BESIDE_OTHERS ->
                new KillWording(evidence, this::raise).of(shortage);
        };
    }

    static Finding finding(Shortage shortage, String subject, String summary, List<String> details, String... advice) {
        return new Finding(
                shortage.cause().rule(),
                Verdict.SIZING,
                "",
                subject,
                shortage.bytes(),
                null,
                summary,
                details,
                List.of(advice),
                List.of(),
                null,
                List.of(),
                null);
    }

    private String others() {
        List<String> largest = container().others().stream()
                .filter(group -> group.bytes() >= container().shares().otherProcesses() / 10)
                .limit(3)
                .map(group -> Sizes.of(group.bytes()) + " in "
                        + (group.count() == 1 ? "" : Sizes.count(group.count()) + " named ") + group.name())
                .toList();
        return largest.isEmpty() ? "" : ": " + Sentences.list(largest);
    }

    private Container container() {
        return Objects.requireNonNull(evidence.limits().container());
    }

    private Cgroup cgroup() {
        return container().cgroup();
    }

    private Cgroup.Ceiling ceiling() {
        return Objects.requireNonNull(cgroup().ceiling());
    }

    private String raise() {
        return raise(ceiling().throttles() ? "memory.high" : "the limit");
    }

    private String raise(String name) {
        return "Fix: raise " + name
                + HeapFit.of(evidence)
                        .map(fit -> fit.sizing().withHeap(fit.max()).limit())
                        .filter(limit ->
                                limit > HeapFit.of(evidence).orElseThrow().limit())
                        .map(limit -> " to " + Sizes.of(limit))
                        .orElse("")
                + (evidence.ledger() == null
                        ? ", or find what takes the memory: 'tidemark memory PID' on the running program."
                        : SHRINK);
    }

    private String heapFull(long bytes) {
        Long max = evidence.limits().heap();
        if (bytes == 0) {
            return "The Java heap was full.";
        }
        return "The JVM ran out of heap, with " + Sizes.of(bytes) + (max == null ? "" : " of " + Sizes.of(max))
                + " in use."
                + (max != null && bytes < max / 5 * 3
                        ? " A large allocation did not fit beside that, as when an array doubles."
                        : "");
    }

    /** The heap that was full may not have held all that the program needs, so no size can be promised. */
    private String[] largerHeap() {
        String fix = "Fix: if all of it is needed, "
                + Sizing.of(evidence)
                        .map(sizing -> "start with "
                                + new SizeWording(evidence, sizing)
                                        .larger(Objects.requireNonNullElse(
                                                evidence.limits().heap(), 0L)))
                        .orElse("start with twice the present -Xmx")
                + ".";
        return evidence.program().holders() != null
                ? new String[] {fix}
                : new String[] {
                    evidence.program().pid() != null
                            ? "Who: " + Sentences.command("holders", "--pause", evidence) + " names what fills it"
                            : "Who: 'tidemark run', or -XX:+HeapDumpOnOutOfMemoryError and then 'tidemark report' on the dump, names what fills it",
                    fix
                };
    }

    private Stream<String> swap() {
        return Stream.ofNullable(cgroup().swap())
                .map(swap -> Sizes.of(swap.used()) + " is swapped out, and " + Sizes.of(swap.left()) + " more can be.");
    }

    private Stream<String> waiting() {
        return Stream.ofNullable(cgroup().pressure())
                .filter(pressure -> pressure >= 1)
                .map(pressure -> "It waited for memory for " + Math.round(pressure) + "% of the last 10 s.");
    }

    private Finding neighbour(Shortage shortage, String subject, String what, String advice) {
        Cgroup.Ceiling ceiling = cgroup().ceiling();
        long limit = ceiling == null ? cgroup().usage() : Objects.requireNonNullElse(cgroup().limit(), ceiling.size());
        return finding(
                shortage,
                subject,
                Sizes.of(shortage.bytes()) + ", " + Sizes.percent(shortage.bytes(), limit)
                        + (ceiling == null ? " of the container's usage" : " of the limit") + ", goes to " + what + ".",
                List.of("It counts against the limit and is no part of this process's RSS."),
                advice);
    }

    private Finding throttled(Shortage shortage) {
        List<String> details = new ArrayList<>();
        Long events = Objects.requireNonNull(cgroup().throttle()).events();
        if (events != null && events > 0) {
            details.add("It went over that " + Sizes.count(events, "time") + " so far.");
        }
        Stream.concat(waiting(), swap()).forEach(details::add);
        if (cgroup().swapLeft() == 0) {
            details.add("A process that keeps growing there nearly stops, and may never be killed.");
        }
        return finding(
                shortage,
                ceiling().name(),
                "The container holds " + Sizes.of(shortage.bytes())
                        + ", and the kernel throttles it at its memory.high of "
                        + Sizes.of(ceiling().size()) + ".",
                details,
                raise("memory.high (MemoryHigh in systemd)"));
    }

    private Finding heap(Shortage shortage, HeapFit fit) {
        Container container = evidence.limits().container();
        String outcome =
                container != null && shortage.bytes() <= container.cgroup().swapLeft()
                        ? "swap part of it out"
                        : fit.throttles() ? "throttle it" : "kill it";
        String fix = new SizeWording(evidence, fit.sizing())
                .forLimit(fit.limit(), fit.max(), fit.throttles() ? "memory.high" : "limit");
        boolean othersFirst = anyLeak
                || judgements.stream()
                        .anyMatch(other -> other.verdict() != Verdict.SPIKE
                                && other.bytes() >= fit.sizing().own() / 3);
        return finding(
                shortage,
                "Java heap",
                "With a full heap this JVM needs " + Sizes.of(fit.needed()) + ", and "
                        + (fit.throttles() ? "memory.high" : "the limit") + " is " + Sizes.of(fit.limit())
                        + ". The kernel would " + outcome + " before it runs out of heap.",
                List.of(
                        "Maximum heap " + Sizes.of(fit.max()) + " + rest of the JVM "
                                + Sizes.of(fit.sizing().own())
                                + (fit.sizing().neighbours() >= MIB
                                        ? " + others in the container "
                                                + Sizes.of(fit.sizing().neighbours())
                                        : "")
                                + " + the kernel's share "
                                + Sizes.of(fit.sizing().kernel(fit.max())) + " = " + Sizes.of(fit.needed()) + ".",
                        Sizes.of(Math.min(fit.max(), evidence.heapResident()))
                                + " of the heap is resident so far. Garbage alone can make the rest resident; no leak is needed."),
                othersFirst
                        ? new String[] {
                            anyLeak
                                    ? "First: deal with the leak, which would fill any limit."
                                    : "First: deal with the other findings, which are much of the rest of the JVM.",
                            fix
                        }
                        : new String[] {fix});
    }

    private Finding mappings(Shortage shortage) {
        long most = Objects.requireNonNull(evidence.limits().mappings());
        long count = evidence.now(evidence.meter(Meter.MAPPINGS));
        List<String> details = Stream.ofNullable(evidence.ledger())
                .flatMap(ledger -> ledger.children(Kind.MAPPED_FILES).stream())
                .filter(files -> Objects.requireNonNullElse(files.count(), 0) > count / 10)
                .map(files ->
                        Sizes.count(Objects.requireNonNullElse(files.count(), 0)) + " are of " + files.name() + ".")
                .toList();
        return finding(
                shortage,
                "vm.max_map_count",
                "The process has " + Sizes.count(count) + " mappings of the " + Sizes.count(most)
                        + " that vm.max_map_count allows; past that, every mmap fails.",
                details,
                "Fix: map fewer files, or raise it on the host: sysctl vm.max_map_count=" + 4 * most);
    }
}
