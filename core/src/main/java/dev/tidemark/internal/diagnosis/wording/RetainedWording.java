package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.rules.SizeRule;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.runtime.Vm;
import java.util.ArrayList;
import java.util.List;

/** What is said of freed memory that an allocator keeps. Each allocator has its own reasons, and its own settings. */
record RetainedWording(Evidence evidence, long bytes) {
    private Malloc malloc() {
        return evidence.program().malloc();
    }

    String summary() {
        Integer arenas = malloc().arenas();
        return Sentences.share(bytes, evidence) + " is freed but kept "
                + (arenas == null || !malloc().glibc()
                        ? "by " + malloc().allocator()
                        : "in " + Sizes.count(arenas, "glibc arena"))
                + ". This is not a leak.";
    }

    private boolean hasFreePages() {
        Long trimmable = malloc().trimmable();
        return trimmable == null || trimmable >= bytes / 10;
    }

    List<String> details() {
        List<String> lines = new ArrayList<>();
        lines.add(
                switch (malloc().allocator()) {
                    case Malloc.GLIBC ->
                        "glibc gives memory back only from the end of a heap, so a few live blocks keep the rest resident.";
                    case Malloc.JEMALLOC ->
                        "jemalloc gives an arena's free pages back only while a thread uses that arena, and keeps every page that has a live block.";
                    default ->
                        malloc().allocator()
                                + " gives free pages back only as the program goes on allocating and freeing, and keeps every run of pages that has a live block.";
                });
        long ofCompiler = Math.min(bytes, SizeRule.leftByCompiler(evidence));
        if (ofCompiler >= bytes / 4) {
            lines.add("About " + Sizes.of(ofCompiler) + " of it was last used by the JIT compiler.");
        }
        Long trimmable = malloc().trimmable();
        if (trimmable != null && !hasFreePages()) {
            lines.add(
                    "Only " + Sizes.of(trimmable) + " lies in whole free pages as it is, so a trim may return little.");
        } else if (trimmable != null) {
            lines.add(
                    canBeTrimmed(evidence.program()) || malloc().glibc()
                            ? "A trim would return about " + Sizes.of(trimmable) + "."
                            : "About " + Sizes.of(trimmable) + " of it is in whole free pages.");
        }
        return lines;
    }

    /** In mimalloc 2 the call reaches little but the calling thread's own memory, so it is not advised. */
    static boolean canBeTrimmed(ProcessFacts program) {
        return program.pid() != null
                && program.attach()
                && switch (program.malloc().allocator()) {
                    case Malloc.GLIBC -> !program.has(Vm.Trait.CANNOT_TRIM);
                    case Malloc.JEMALLOC, Malloc.TCMALLOC -> true;
                    default -> false;
                };
    }

    List<String> advice() {
        List<String> lines = new ArrayList<>();
        if (canBeTrimmed(evidence.program()) && (malloc().glibc() || hasFreePages())) {
            lines.add("Now: " + Sentences.command("memory", "--trim", evidence));
        }
        if (malloc().glibc() || hasFreePages()) {
            lines.add(setting());
        }
        lines.add("Test: tidemark run --malloc-trace FILE -- java ..., and then tidemark replay FILE");
        return lines;
    }

    private String setting() {
        Integer arenas = malloc().arenas();
        return switch (malloc().allocator()) {
            case Malloc.GLIBC ->
                "Later: " + (arenas != null && arenas <= 2 ? "" : "MALLOC_ARENA_MAX=2, or ")
                        + (hasFreePages() && evidence.program().has(Vm.Trait.TRIMS_PERIODICALLY)
                                ? "-XX:TrimNativeHeapInterval=30000, or "
                                : "")
                        + "preload jemalloc with MALLOC_CONF=background_thread:true";
            case Malloc.JEMALLOC ->
                "Later: MALLOC_CONF=background_thread:true gives free pages back within 10 s. For sooner, add ,dirty_decay_ms:1000,muzzy_decay_ms:0";
            case Malloc.TCMALLOC ->
                "Later: TCMALLOC_AGGRESSIVE_DECOMMIT=true gives free pages back at once, which costs some CPU";
            case Malloc.MIMALLOC ->
                "Later: MIMALLOC_PURGE_DELAY=0 gives free pages back at once, which costs some CPU. Before mimalloc 2.1, set MIMALLOC_DECOMMIT_DELAY=0";
            default ->
                "Check: see " + malloc().allocator() + "'s own settings for how soon it gives freed memory back.";
        };
    }
}
