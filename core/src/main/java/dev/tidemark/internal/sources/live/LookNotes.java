package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.detect.Allocators;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.build.BuiltLedger;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Says what a look could not see, and what would open it. */
final class LookNotes {
    private static final String IN_SWAP = "too much of it is in swap, and reading that would bring it back";

    private LookNotes() {}

    static Access access(
            Target target, Options options, @Nullable HotSpot jvm, BuiltLedger built, @Nullable Tracking tracking) {
        Malloc malloc = built.malloc();
        AllocatorWalk walk = built.walk();
        List<String> notes = new ArrayList<>(tracking == null ? List.of() : tracking.lossNotes());
        boolean readMemory = target.reader() != null;
        Optional<String> closed = jvm == null ? Optional.empty() : jvm.attachClosed();
        if (built.repeated() > 0) {
            notes.add("This ZGC maps its heap three times, so RSS counts " + Sizes.of(built.repeated())
                    + " again. PSS, " + Sizes.of(target.smaps().pss()) + ", is the true figure.");
        }
        long swap = target.smaps().swap();
        if (swap >= Math.max(Sizes.MIB, target.smaps().rss() / 10)) {
            notes.add(Sizes.of(swap) + " more is in swap. The rows and the findings are only of what is resident.");
        }
        if (jvm == null) {
            notes.add("This is not a HotSpot JVM, so a heap of its own, if it has one, is unattributed.");
        } else if (readMemory && !jvm.structuresRead()) {
            notes.add("HotSpot's structures were not found in its memory: " + whyNoStructures(target, jvm) + ".");
        }
        if (jvm != null && built.ledger().row(Kind.JAVA_HEAP).isEmpty()) {
            notes.add("The Java heap could not be located, so it is unattributed.");
        }
        String refusal =
                readMemory || !options.readMemory() ? null : unread(OpenedMemory.whyClosed(target.process(), jvm));
        if (!readMemory) {
            notes.add(refusal != null ? refusal : unread("--no-read-memory was given"));
        }
        if (jvm != null && closed.isPresent()) {
            notes.add("Not attached: " + closed.get() + ". Attaching would add "
                    + (readMemory ? "" : "the JVM's own ranges and malloc's totals, ")
                    + (jvm.tracksNativeMemory() ? "NMT's categories, " : "")
                    + (readMemory && !jvm.tracksNativeMemory() ? "" : "and ")
                    + "--trim.");
        }
        if (walk == null && !malloc.glibc() && !malloc.allocator().equals(Allocators.UNKNOWN)) {
            notes.add("The allocator is " + malloc.allocator()
                    + (tracking != null
                            ? ", and it was not walked: what is in use is the tracker's count, and what is freed but kept is 'malloc' or unattributed."
                            : ", and it was not walked: what it has in the brk area is 'malloc', and the rest is unattributed.")
                    + (readMemory && malloc.isReplacement()
                            ? " Its structures are not those of a release that Tidemark knows."
                            : ""));
        } else if (walk != null && malloc.basis() == Basis.ESTIMATED) {
            notes.add("malloc's figures are estimated: " + reason(walk.doubt()) + ".");
        } else if (walk == null && readMemory && malloc.glibc()) {
            notes.add("malloc's heaps were not walked, and are told by their shapes: "
                    + (inSwap(target) ? IN_SWAP : "no main arena was found that is laid out as in glibc 2.17 to 2.43")
                    + ".");
        }
        if (target.space()
                .first(mapping -> mapping.has(Mapping.DELETED) && mapping.path().endsWith("/libjvm.so"))
                .isPresent()) {
            notes.add(
                    "Its JDK was replaced or removed on disk. The figures are right, but restart it soon: it may fail to load more of the JDK.");
        }
        return new Access(readMemory, jvm != null && closed.isEmpty(), refusal, notes);
    }

    private static String unread(String reason) {
        return "Its memory was not read: " + reason
                + ". Reading it would add malloc's block sizes and who holds them, and measure what is now estimated.";
    }

    private static boolean inSwap(Target target) {
        MemoryReader reader = target.reader();
        return reader != null && reader.leftInSwap();
    }

    private static String whyNoStructures(Target target, HotSpot jvm) {
        if (inSwap(target)) {
            return IN_SWAP;
        } else if (target.space().first(mapping -> mapping.end() > 1L << 32).isEmpty()) {
            return "it is a 32-bit JVM";
        }
        return jvm.counters().starting() || !target.threadNames().containsValue("VM Thread")
                ? "it seems to be still starting"
                : "its libjvm.so does not export them as HotSpot 8 to 27 does";
    }

    private static String reason(AllocatorWalk.Doubt doubt) {
        return switch (doubt) {
            case OUT_OF_TIME -> "the walk took longer than --budget";
            case SWAPPED -> "the headers of some blocks are in swap";
            case MANY_SMALL_FREED -> "its heaps hold very many small freed blocks";
            case CHANGED -> "some blocks could not be followed, as when its heaps change during the walk";
        };
    }
}
