package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.runtime.Census;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** The two things that change the process, each done only when the user asks for it. */
public final class Interventions {
    /** Cleaners run on their own threads after a collection. */
    private static final Duration CLEANERS = Duration.ofMillis(300);

    private static final int MAX_WAITS = 5;

    private Interventions() {}

    /** Has the JVM give freed malloc memory back to the kernel. */
    public static Trim trim(Proc process, Options options) {
        try (Target target = new Target(process, options.readMemory())) {
            HotSpot jvm = attached(target, "trim");
            Malloc malloc = Malloc.named(target.allocator().name());
            if (!malloc.glibc()) {
                throw new Problem(
                        "cannot trim pid " + process.pid() + ": a trim only reaches glibc's allocator, and it uses "
                                + malloc.allocator(),
                        "see that allocator's own settings for purging");
            }
            if (!jvm.actions().trim()) {
                requireAttach(target, jvm, "trim");
                throw new Problem(
                        "pid " + process.pid()
                                + " cannot trim: that takes glibc, and JDK 11 or later at a recent update",
                        "run without --trim, and restart it with MALLOC_ARENA_MAX=2 if malloc keeps much");
            }
            try (Target after = new Target(process, false)) {
                return new Trim(target.smaps().rss(), after.smaps().rss());
            }
        }
    }

    /** Counts objects by class before and after a full collection, and looks which blocks outlived it. */
    public static Census census(Proc process, Options options) {
        Map<String, Long> before;
        Map<String, Long> live;
        boolean collected;
        try (Target target = new Target(process, options.readMemory())) {
            HotSpot jvm = attached(target, "count the objects of");
            before = jvm.actions().countObjects();
            live = jvm.actions().countObjectsAfterCollection();
            collected = jvm.actions().collectedSinceOpened().orElse(true);
            requireAttach(target, jvm, "count the objects of");
        }
        Memory after = afterCleaners(process, options);
        for (int i = 1; i < MAX_WAITS; i++) {
            long earlier = after.ledger().resident(Kind.MALLOC_IN_USE);
            after = afterCleaners(process, options);
            if (after.ledger().resident(Kind.MALLOC_IN_USE) > earlier - earlier / 50) {
                break;
            }
        }
        return new Census(
                collected, before, live, after.malloc().sizes(), after.ledger().resident(Kind.MALLOC_IN_USE));
    }

    private static Memory afterCleaners(Proc process, Options options) {
        LockSupport.parkNanos(CLEANERS.toNanos());
        return MemoryLook.at(process, new Options(options.readMemory(), false, options.budget(), options.cgroup()));
    }

    private static HotSpot attached(Target target, String action) {
        HotSpot jvm = target.hotSpot(true)
                .orElseThrow(() -> new Problem(
                        "cannot " + action + " pid " + target.process().pid() + ": it is not a HotSpot JVM",
                        "run without that option"));
        requireAttach(target, jvm, action);
        return jvm;
    }

    private static void requireAttach(Target target, HotSpot jvm, String action) {
        Optional<String> closed = jvm.attachClosed();
        if (closed.isPresent()) {
            throw new Problem(
                    "cannot " + action + " pid " + target.process().pid() + ": " + closed.get(),
                    "run without that option");
        }
    }
}
