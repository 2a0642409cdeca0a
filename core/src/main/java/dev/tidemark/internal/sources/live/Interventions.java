package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.process.Trimmer;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/** What changes the process, and so is done only when the user asks for it. */
public final class Interventions {

    private Interventions() {}

    /** Has the JVM give freed malloc memory back to the kernel. */
    public static Trim trim(Proc process, Options options, Supplier<Path> agent) {
        try (Target target = new Target(process, options.readMemory())) {
            HotSpot jvm = attached(target);
            Malloc malloc = Malloc.named(target.allocator().name());
            if (malloc.isReplacement()) {
                Trimmer.trim(process, jvm, agent).ifPresent(reason -> {
                    throw new Problem("cannot trim pid " + process.pid() + ": " + reason, "run without --trim");
                });
            } else if (!malloc.glibc()) {
                throw new Problem(
                        "cannot trim pid " + process.pid() + ": its allocator, " + malloc.allocator()
                                + ", has no call for that",
                        "run without --trim");
            } else if (!jvm.actions().trim()) {
                requireAttach(target, jvm);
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

    private static HotSpot attached(Target target) {
        HotSpot jvm = target.hotSpot(true)
                .orElseThrow(() -> new Problem(
                        "cannot trim pid " + target.process().pid() + ": it is not a HotSpot JVM",
                        "run without --trim"));
        requireAttach(target, jvm);
        return jvm;
    }

    private static void requireAttach(Target target, HotSpot jvm) {
        Optional<String> closed = jvm.attachClosed();
        if (closed.isPresent()) {
            throw new Problem("cannot trim pid " + target.process().pid() + ": " + closed.get(), "run without --trim");
        }
    }
}
