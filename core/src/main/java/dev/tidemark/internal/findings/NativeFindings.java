package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.runtime.Census;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.Memory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Findings on malloc as a whole, and on memory that nobody claims. */
final class NativeFindings {
    private static final long LEAST_RETAINED = 48 * MIB;
    /** What a JVM takes from malloc for itself: this much, and remembered sets that grow with the heap. */
    private static final long JVM_OWN = 96 * MIB;

    private static final Pattern STANDARD_LIBRARY = Pattern.compile(
            "java|ld-.*|lib(jvm|java|jli|jimage|nio|net|extnet|zip|verify|management\\w*|instrument|jsvml|simdsort|sunec|prefs|rmi|jaas|attach|syslookup"
                    + "|c|m|z|dl|rt|pthread|resolv|nss_\\w+|gcc_s|stdc\\+\\+|unwind|lzma|jemalloc|tcmalloc\\w*|mimalloc)[-.].*");

    private NativeFindings() {}

    /** The libraries that neither the JDK nor the system brought, which are the likely callers of malloc. */
    static Optional<String> foreignLibraries(Memory memory) {
        List<String> names = memory.ledger().children(Kind.LIBRARIES).stream()
                .map(Row.Child::name)
                .filter(name -> !name.equals(Row.Child.OTHERS)
                        && !STANDARD_LIBRARY.matcher(name).matches())
                .limit(5)
                .toList();
        return names.isEmpty() || memory.vm() == null
                ? Optional.empty()
                : Optional.of("Native libraries loaded: " + String.join(", ", names) + ".");
    }

    static Optional<Finding> retained(Memory memory) {
        long bytes = memory.ledger().resident(Kind.MALLOC_RETAINED);
        if (!Findings.large(memory, bytes, LEAST_RETAINED)) {
            return Optional.empty();
        }
        Integer arenas = memory.malloc().arenas();
        Long trimmable = memory.malloc().trimmable();
        List<String> evidence = new ArrayList<>();
        List<String> advice = new ArrayList<>();
        evidence.add(
                "glibc gives memory back only from the end of a heap, so a few live blocks keep the rest resident.");
        boolean trimHelps = trimmable == null || trimmable >= bytes / 10;
        if (trimmable != null) {
            evidence.add(
                    trimHelps
                            ? "A trim would return about " + Sizes.of(trimmable) + "."
                            : "Only " + Sizes.of(trimmable)
                                    + " lies in whole free pages as it is, so a trim may return little.");
        }
        if (memory.access().attach() && !memory.has(Vm.Trait.CANNOT_TRIM)) {
            advice.add("Now: " + Findings.command(memory, "--trim"));
        }
        boolean periodic = trimHelps && memory.has(Vm.Trait.TRIMS_PERIODICALLY);
        advice.add("Later: " + (arenas != null && arenas <= 2 ? "" : "MALLOC_ARENA_MAX=2, or ")
                + (periodic ? "-XX:TrimNativeHeapInterval=30000, or " : "")
                + "preload jemalloc with MALLOC_CONF=background_thread:true");
        advice.add("Test: tidemark run --malloc-trace FILE -- java ..., and then tidemark replay FILE");
        String where = arenas == null ? "by glibc" : "in " + Sizes.count(arenas, "glibc arena");
        return Optional.of(new Finding(
                Verdict.RETAINED,
                "glibc arenas",
                bytes,
                Findings.share(memory, bytes) + " is freed but kept " + where + ". This is not a leak.",
                evidence,
                advice));
    }

    static long jvmOwn(Memory memory) {
        return JVM_OWN + memory.heapResident() / 10 + memory.ledger().resident(Kind.METASPACE) / 2;
    }

    /** Much malloc in use beyond what the findings on {@code blocks} explain, in sizes that are varied or out of sight. */
    static Optional<Finding> diffuse(Memory memory, LookTrend trend, List<Finding> blocks) {
        long undivided = memory.ledger().resident(Kind.MALLOC);
        long explained = blocks.stream().mapToLong(Finding::bytes).sum();
        long bytes = memory.ledger().resident(Kind.MALLOC_IN_USE) + undivided - explained;
        if (!Findings.large(memory, bytes, jvmOwn(memory))) {
            return Optional.empty();
        }
        Census census = memory.census();
        long collected = blocks.stream()
                .filter(finding -> finding.verdict() == Verdict.AWAITING_GC)
                .mapToLong(Finding::bytes)
                .sum();
        long freed =
                census == null ? 0 : memory.ledger().resident(Kind.MALLOC_IN_USE) - census.mallocResident() - collected;
        if (census != null && freed >= bytes / 2) {
            return Optional.of(GarbageFindings.ofManySizes(memory, census, freed));
        }
        List<String> evidence = new ArrayList<>();
        List<String> advice = new ArrayList<>();
        if (census != null) {
            evidence.add(
                    Findings.outlived(census) + " Direct buffers alive: " + Sizes.count(census.directBuffers()) + ".");
        } else if (!memory.malloc().sizes().isEmpty() && memory.access().attach()) {
            advice.add("Who: " + Findings.command(memory, "--classes")
                    + " (pauses the JVM) shows whether a collection frees it");
        }
        if (census == null && memory.has(Vm.Trait.EXPLICIT_GC_DISABLED)) {
            evidence.add("Under -XX:+DisableExplicitGC, dropped direct buffers wait for the next collection.");
        }
        String subject = "malloc";
        Nmt nmt = memory.nmt();
        Nmt.NmtCategory largest = nmt == null
                ? null
                : nmt.categories().stream()
                        .max(Comparator.comparingLong(Nmt.NmtCategory::malloced))
                        .orElse(null);
        if (largest != null && largest.malloced() - explained >= bytes / 2) {
            subject = "NMT category " + largest.type();
            evidence.add("NMT has " + Sizes.of(largest.malloced()) + " of malloc under " + largest.type() + ".");
            advice.add(
                    List.of("Other", "Internal").contains(largest.type())
                            ? "Fix: direct buffers and Unsafe.allocateMemory count there; cap the buffers with -XX:MaxDirectMemorySize."
                            : "Who: with -XX:NativeMemoryTracking=detail, jcmd " + memory.pid()
                                    + " VM.native_memory detail gives the JVM's call sites");
        } else {
            Long outside = memory.mallocOutsideNmt();
            if (outside != null) {
                evidence.add("NMT does not see " + Sizes.of(outside)
                        + " of it, so native libraries took that, not the JVM.");
            }
            foreignLibraries(memory).ifPresent(evidence::add);
            advice.add(
                    "Fix: check the cache sizes of native libraries, and that their objects, zip streams and direct buffers are closed.");
        }
        advice.addAll(Findings.whichCode(memory));
        boolean divided = undivided < bytes / 2;
        if (memory.malloc().glibc() && !memory.access().readMemory()) {
            advice.add(
                    0,
                    "Who: with access to its memory, Tidemark shows the block sizes"
                            + (divided ? "" : " and how much is only freed and kept"));
        }
        if (!divided
                && memory.vm() != null
                && memory.malloc().glibc()
                && !memory.has(Vm.Trait.CANNOT_TRIM)
                && memory.access().attach()) {
            advice.add("Now: " + Findings.command(memory, "--trim") + " returns what is only freed and kept");
        }
        evidence.add("The process's own needs would explain about " + Sizes.of(jvmOwn(memory)) + " at most.");
        String summary = Findings.share(memory, bytes)
                + (divided ? " of malloc is in use" : " is in malloc's heaps, in use or freed")
                + (memory.malloc().sizes().isEmpty() ? "." : ", in blocks of many sizes.");
        Finding finding = new Finding(Verdict.SUSPECT, subject, bytes, summary, evidence, advice);
        return Optional.of(trend.judge(
                finding,
                baseline -> !baseline.comparable(memory)
                        ? -1
                        : Math.max(
                                0,
                                baseline.ledger().resident(Kind.MALLOC_IN_USE)
                                        + baseline.ledger().resident(Kind.MALLOC)
                                        - BlockFindings.dominant(memory).stream()
                                                .mapToLong(group -> group.residentIn(baseline.sizes()))
                                                .sum())));
    }

    static Optional<Finding> unattributed(Memory memory, LookTrend trend) {
        long bytes = memory.ledger().resident(Kind.UNATTRIBUTED);
        boolean walked = memory.malloc().arenas() != null;
        // The walk cannot find a large block whose header is in swap.
        boolean complete = walked
                && (memory.malloc().basis() == Basis.MEASURED
                        || memory.footprint().swap() == 0);
        // A heap that was not located, or is another runtime's, is unattributed by its nature.
        if (memory.ledger().row(Kind.JAVA_HEAP).isEmpty()
                || !Findings.large(memory, bytes, complete ? 64 * MIB : jvmOwn(memory))) {
            return Optional.empty();
        }
        List<String> evidence = new ArrayList<>();
        List<String> advice = new ArrayList<>();
        Row.Child largest = memory.ledger().children(Kind.UNATTRIBUTED).get(0);
        evidence.add("The largest is " + Sizes.of(largest.resident()) + ", " + largest.name() + ".");
        if (complete) {
            evidence.add(
                    "It is neither the JVM's nor malloc's: native code mapped it, or a library has an allocator of its own.");
            advice.add("Fix: check the caches and pools of native libraries, and that what they map is unmapped.");
        } else if (memory.malloc().glibc()) {
            evidence.add("Large malloc blocks, such as direct buffers, look the same from outside"
                    + (memory.ledger()
                                    .row(Kind.METASPACE)
                                    .filter(row -> row.basis() == Basis.MEASURED)
                                    .isPresent()
                            ? "."
                            : ", and so may new metaspace."));
            if (!memory.access().readMemory()) {
                advice.add("Who: with access to its memory, Tidemark tells malloc's blocks from other mappings");
            }
        } else {
            String allocator = memory.malloc().allocator();
            evidence.add("The memory of " + allocator
                    + ", in use or freed, is among it and cannot be told from other mappings.");
            advice.add("Who: see " + allocator
                    + "'s own statistics, or run one instance on glibc's allocator and look at that");
        }
        foreignLibraries(memory).ifPresent(evidence::add);
        advice.addAll(Findings.whichCode(memory));
        Finding finding = new Finding(
                Verdict.SUSPECT,
                "anonymous mappings",
                bytes,
                Findings.share(memory, bytes) + " is in anonymous mappings of unknown owner.",
                evidence,
                advice);
        return Optional.of(trend.judge(finding, baseline -> trend.row(baseline, Kind.UNATTRIBUTED)));
    }
}
