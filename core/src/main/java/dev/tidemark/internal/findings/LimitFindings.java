package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.Memory;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Findings on what the container's limit has to hold. */
final class LimitFindings {
    /** In percent of the time. */
    private static final double HIGH_PRESSURE = 20;

    private LimitFindings() {}

    /** @param others the findings so far, which may explain why so much lies outside the heap */
    static List<Finding> of(Memory memory, List<Finding> others) {
        Container container = memory.container();
        Cgroup.Ceiling ceiling = container == null ? null : container.cgroup().ceiling();
        if (container == null || ceiling == null) {
            return List.of();
        }
        Cgroup cgroup = container.cgroup();
        long limit = Objects.requireNonNullElse(cgroup.limit(), ceiling.size());
        List<Finding> findings = new ArrayList<>();
        Cgroup.Shares shares = container.shares();
        if (shares.tmpfs() >= limit / 5) {
            findings.add(
                    neighbour(
                            "tmpfs",
                            shares.tmpfs(),
                            limit,
                            "files in tmpfs and shared memory",
                            "Fix: see what is in /dev/shm, /tmp and memory-backed volumes (df -t tmpfs), and move it to a disk."));
        }
        boolean tight = ceiling.left() < ceiling.size() / 4;
        if (shares.otherProcesses() >= limit / 5 && tight) {
            findings.add(
                    neighbour(
                            "other processes",
                            shares.otherProcesses(),
                            limit,
                            "other processes in the same cgroup",
                            "Fix: see which they are (ps -eo pid,rss,args in the container), and end them or give them their own limit."));
        }
        long kernel = shares.kernel() - cgroup.charges().kernelCache();
        if (kernel >= limit / 5 && tight) {
            findings.add(kernel(cgroup, kernel, limit));
        }
        heap(memory, container, limit, others).ifPresent(findings::add);
        boolean full = ceiling.left() < ceiling.size() / 40;
        if (ceiling.throttles() && full) {
            findings.add(throttled(cgroup, ceiling));
        } else if (cgroup.swap() != null && cgroup.swap().used() >= limit / 20 && tight) {
            findings.add(swapping(cgroup, ceiling, cgroup.swap()));
        } else if (findings.isEmpty() && full) {
            findings.add(full(cgroup, ceiling, shares));
        } else if (waits(cgroup) && ceiling.used() + cgroup.reclaimable() >= ceiling.size() - ceiling.size() / 20) {
            findings.add(reclaiming(cgroup, ceiling));
        }
        return findings;
    }

    private static Finding kernel(Cgroup cgroup, long bytes, long limit) {
        return cgroup.version() == 2
                ? neighbour(
                        "kernel memory",
                        bytes,
                        limit,
                        "kernel memory that cannot be reclaimed, such as socket buffers and page tables",
                        "Fix: see which in the cgroup's memory.stat; for sockets, ss -m shows the connections with full buffers.")
                : neighbour(
                        "kernel memory",
                        bytes,
                        limit,
                        "the kernel, and cgroup v1 does not tell how much of that is cache that it would drop before a kill",
                        "Check: slabtop on the host. If dentry and inode caches lead, this is harmless.");
    }

    private static Finding throttled(Cgroup cgroup, Cgroup.Ceiling ceiling) {
        List<String> evidence = new ArrayList<>();
        Long events = Objects.requireNonNull(cgroup.throttle()).events();
        if (events != null && events > 0) {
            evidence.add("It went over that " + Sizes.count(events, "time") + " so far.");
        }
        evidence.addAll(waiting(cgroup));
        if (cgroup.swap() != null) {
            evidence.add(swap(cgroup.swap()));
        }
        if (cgroup.swapLeft() == 0) {
            evidence.add("A process that keeps growing there nearly stops, and may never be killed.");
        }
        return new Finding(
                Verdict.SIZING,
                ceiling.name(),
                ceiling.used(),
                "The container holds " + Sizes.of(ceiling.used())
                        + ", and the kernel throttles it at its memory.high of " + Sizes.of(ceiling.size()) + ".",
                evidence,
                List.of("Fix: raise memory.high (MemoryHigh in systemd), or shrink the largest row below."));
    }

    private static Finding swapping(Cgroup cgroup, Cgroup.Ceiling ceiling, Cgroup.Swap swap) {
        List<String> evidence = new ArrayList<>(List.of(swap(swap)));
        evidence.addAll(waiting(cgroup));
        return new Finding(
                Verdict.SIZING,
                "swap",
                swap.used(),
                "The container holds " + Sizes.of(ceiling.used() + swap.used())
                        + " in memory and swap together, and its " + ceiling.name() + " is " + Sizes.of(ceiling.size())
                        + ".",
                evidence,
                List.of(raise(ceiling)));
    }

    private static Finding full(Cgroup cgroup, Cgroup.Ceiling ceiling, Cgroup.Shares shares) {
        List<String> evidence =
                new ArrayList<>(List.of("This process holds " + Sizes.of(shares.process()) + " of it."));
        if (cgroup.swapLeft() > 0) {
            evidence.add("After that, " + Sizes.of(cgroup.swapLeft()) + " can go to swap before the kernel kills.");
        }
        evidence.addAll(waiting(cgroup));
        return new Finding(
                Verdict.SIZING,
                "limit",
                ceiling.size() - ceiling.left(),
                "Only " + Sizes.of(ceiling.left()) + " is left under the limit of " + Sizes.of(ceiling.size())
                        + ", even once caches are reclaimed.",
                evidence,
                List.of(raise(ceiling)));
    }

    /** The headroom is all cache, and the container stalls while the kernel drops it and reads it again. */
    private static Finding reclaiming(Cgroup cgroup, Cgroup.Ceiling ceiling) {
        return new Finding(
                Verdict.SIZING,
                "memory pressure",
                ceiling.size(),
                "With its caches, the container is at its " + ceiling.name() + " of " + Sizes.of(ceiling.size())
                        + ", and it is slowed down while the kernel reclaims them.",
                waiting(cgroup),
                List.of(raise(ceiling)));
    }

    private static String raise(Cgroup.Ceiling ceiling) {
        return "Fix: raise " + (ceiling.throttles() ? "memory.high" : "the limit")
                + ", or shrink the largest row below.";
    }

    private static String swap(Cgroup.Swap swap) {
        return Sizes.of(swap.used()) + " is swapped out, and " + Sizes.of(swap.left()) + " more can be.";
    }

    private static boolean waits(Cgroup cgroup) {
        return cgroup.pressure() != null && cgroup.pressure() >= HIGH_PRESSURE;
    }

    private static List<String> waiting(Cgroup cgroup) {
        return cgroup.pressure() == null || cgroup.pressure() < 1
                ? List.of()
                : List.of("It waited for memory for " + Math.round(cgroup.pressure()) + "% of the last 10 s.");
    }

    private static Finding neighbour(String subject, long bytes, long limit, String what, String advice) {
        return new Finding(
                Verdict.SIZING,
                subject,
                bytes,
                Sizes.of(bytes) + ", " + Sizes.percent(bytes, limit) + " of the limit, goes to " + what + ".",
                List.of("It counts against the limit and is no part of this process's RSS."),
                List.of(advice));
    }

    private static Optional<Finding> heap(Memory memory, Container container, long hardLimit, List<Finding> others) {
        Cgroup cgroup = container.cgroup();
        Cgroup.Shares shares = container.shares();
        Cgroup.Throttle throttle = cgroup.throttle();
        boolean throttles = throttle != null && (cgroup.limit() == null || throttle.high() < hardLimit);
        long limit = throttle == null ? hardLimit : Math.min(hardLimit, throttle.high());
        Vm vm = memory.vm();
        Long max = vm == null ? null : vm.maxHeap();
        if (vm == null || max == null || memory.ledger().row(Kind.JAVA_HEAP).isEmpty()) {
            return Optional.empty();
        }
        long heap = memory.heapResident();
        long tables = memory.ledger().resident(Kind.GC);
        long own = Math.max(0, memory.footprint().unreclaimable() - heap);
        // Kernel memory is left out: much of it is cache that is dropped under pressure.
        long neighbours = shares.otherProcesses() + shares.tmpfs();
        long sum = max + own + neighbours;
        if (sum <= limit) {
            return Optional.empty();
        }
        List<String> evidence = new ArrayList<>();
        evidence.add("Maximum heap " + Sizes.of(max) + " + rest of the JVM " + Sizes.of(own)
                + (neighbours >= MIB ? " + others in the container " + Sizes.of(neighbours) : "") + " = "
                + Sizes.of(sum) + ".");
        evidence.add(Sizes.of(heap)
                + " of the heap is resident so far. Garbage alone can make the rest resident; no leak is needed.");

        List<String> advice = new ArrayList<>();
        if (others.stream().anyMatch(finding -> finding.verdict() != Verdict.SPIKE && finding.bytes() >= own / 3)) {
            advice.add("First: deal with the other findings, which are much of the rest of the JVM.");
        }
        advice.add(new HeapFit(max, own + neighbours, tables, limit).fix(throttles ? "memory.high" : "limit"));
        String outcome =
                sum - limit <= cgroup.swapLeft() ? "swap part of it out" : throttles ? "throttle it" : "kill it";
        String summary = "With a full heap this JVM needs " + Sizes.of(sum) + ", and "
                + (throttles ? "memory.high" : "the limit") + " is " + Sizes.of(limit) + ". The kernel would " + outcome
                + " before it runs out of heap.";
        return Optional.of(new Finding(Verdict.SIZING, "Java heap", sum - limit, summary, evidence, advice));
    }
}
