package dev.tidemark.internal.runtime.hotspot.malloc;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.runtime.JvmMalloc;
import dev.tidemark.internal.runtime.JvmPart;
import dev.tidemark.internal.runtime.hotspot.heap.Compilations;
import dev.tidemark.internal.runtime.hotspot.heap.DirectCounters;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import dev.tidemark.internal.runtime.hotspot.heap.JniHandles;
import dev.tidemark.internal.runtime.hotspot.heap.ThreadRoots;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import dev.tidemark.internal.runtime.hotspot.structs.JavaThreads;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the parts of a running JVM's malloc. Nothing here involves the JVM, and each list that is followed has a cap. */
public final class MallocShares {
    /** With less malloc than this, no part of the JVM's own can matter, and a look stays short. */
    private static final long WORTH_DIVIDING = 24 * MIB;

    private static final int MOST_LINKS = 1 << 20;
    private static final int MONITORS_IN_A_BLOCK = 128;

    /** A block of 64 references, with its bookkeeping and alignment. */
    private static final int STORAGE_BLOCK = 624;

    /** A thread's arenas, its locks and its record of the system's thread. */
    private static final int BESIDE_A_THREAD = 4_000;

    /** Biased locking needs a thread's address to be a multiple of this, so the JVM allocates this much more. */
    private static final int BIASED_ALIGNMENT = 2_048;

    /** The stack of a thread that started during the look is in none of the mappings that were read. */
    private static final int LEAST_ENDED = 500;

    private static final Duration FOR_A_SAMPLE = Duration.ofMillis(200);

    private final VmStructs structs;
    private final MemoryReader reader;
    private final Flags flags;
    private final SignedBlocks signed;

    public MallocShares(VmStructs structs, Flags flags) {
        this.structs = structs;
        this.reader = structs.reader();
        this.flags = flags;
        this.signed = new SignedBlocks(flags.tracksNativeMemory());
    }

    public BlockListener listener() {
        return signed;
    }

    /** {@code unsafe} is NMT's figure for all that went through {@code Unsafe}, or 0. */
    public JvmMalloc read(@Nullable AllocatorWalk walk, long unsafe) {
        reader.forget();
        Long inUse = walk == null ? null : walk.malloc().inUse();
        boolean much = inUse == null || inUse >= WORTH_DIVIDING;
        JavaHeap heap = new JavaHeap(structs, flags, false);
        DirectCounters.Counts counts = DirectCounters.read(heap);
        List<JvmMalloc.Share> shares = new ArrayList<>();
        shares.add(whole(JvmPart.DIRECT, counts.jdk()));
        List<Malloc.Blocks> sizes = walk == null ? List.of() : walk.malloc().sizes();
        shares.add(unwritten(JvmPart.NETTY, counts.netty(), sizes));
        // Netty may call malloc itself, so it is not sure to be among NMT's figure.
        shares.add(unwritten(JvmPart.UNSAFE, unsafe - counts.jdk() - counts.netty(), sizes));
        List<String> compiling = List.of();
        if (walk != null && much) {
            shares.add(signed.arenas());
            shares.add(signed.jfr());
            shares.add(whole(JvmPart.MONITORS, monitors()));
            shares.add(whole(JvmPart.JNI_REFERENCES, jniReferences(heap, sizes)));
            shares.add(whole(JvmPart.ENDED_THREADS, endedThreads()));
            shares.add(whole(JvmPart.SYMBOLS, NameTables.bytes(structs)));
            if (flags.on("UseG1GC")) {
                shares.add(whole(
                        JvmPart.COLLECTOR,
                        RememberedSets.bytes(
                                structs, walk.usableAt(), flags.tracksNativeMemory(), Deadline.after(FOR_A_SAMPLE))));
            }
            compiling = signed.arenas().resident() >= WORTH_DIVIDING ? Compilations.lasting(structs, flags) : compiling;
        }
        long kept = walk == null
                ? 0
                : walk.parts().stream()
                        .mapToLong(AllocatorWalk.MallocPart::retained)
                        .sum();
        long left = kept < 2 * WORTH_DIVIDING ? 0 : signed.formerChunks(reader);
        // A figure that is more than all of malloc was misread.
        shares.removeIf(share -> share.allocated() <= 0
                || (inUse != null && !share.part().isApplications() && share.allocated() > inUse));
        return new JvmMalloc(
                shares,
                compiling,
                left,
                left + signed.arenas().resident() < WORTH_DIVIDING
                        ? null
                        : Compilations.outstanding(heap).orElse(null),
                counts.highest(),
                counts.max() > 0 ? Long.valueOf(counts.max()) : null,
                counts.hasNetty());
    }

    private static JvmMalloc.Share whole(JvmPart part, long bytes) {
        return new JvmMalloc.Share(part, bytes, bytes);
    }

    /** Nothing clears this memory, so it is taken to be as resident as all large blocks are. */
    private static JvmMalloc.Share unwritten(JvmPart part, long bytes, List<Malloc.Blocks> sizes) {
        List<Malloc.Blocks> large = sizes.stream()
                .filter(blocks -> blocks.size() >= Malloc.Blocks.MAY_BE_MAPPED)
                .toList();
        long allocated = large.stream().mapToLong(Malloc.Blocks::bytes).sum();
        long absent =
                allocated - large.stream().mapToLong(Malloc.Blocks::resident).sum();
        return new JvmMalloc.Share(part, bytes, bytes - Sizes.share(absent, Math.min(bytes, allocated), allocated));
    }

    /** Up to JDK 14 they are in blocks that are never freed, and since then in a list that has its length. */
    private long monitors() {
        if (structs.has("ObjectSynchronizer::gBlockList")) {
            long each = Math.max(structs.size("ObjectMonitor"), structs.size("PaddedObjectMonitor"));
            return MONITORS_IN_A_BLOCK
                    * each
                    * length(structs.word("ObjectSynchronizer::gBlockList"), "ObjectMonitor::FreeNext");
        }
        long list = structs.address(0, "ObjectSynchronizer::_in_use_list");
        return list == 0 ? 0 : Math.min(Integer.MAX_VALUE, reader.word(list + 8)) * structs.size("ObjectMonitor");
    }

    private long endedThreads() {
        long ended = new JavaThreads(structs, flags).ended().size();
        long each =
                structs.size("JavaThread") + BESIDE_A_THREAD + (flags.on("UseBiasedLocking") ? BIASED_ALIGNMENT : 0);
        return ended < LEAST_ENDED ? 0 : ended * each;
    }

    private long jniReferences(JavaHeap heap, List<Malloc.Blocks> sizes) {
        String next = "JNIHandleBlock::_next";
        long blocks = 0;
        long bytes = 0;
        for (String kind : List.of("JNIHandles::_global_handles", "JNIHandles::_weak_global_handles")) {
            if (structs.size("OopStorage") == 0) {
                blocks += length(structs.word(kind), next);
            } else {
                bytes += STORAGE_BLOCK
                        * Math.min(
                                Integer.MAX_VALUE,
                                reader.word(JniHandles.blockArray(reader::word, structs.word(kind)) + Long.BYTES));
            }
        }
        // The calls that wait for Java code are found by a search of the stacks, which a usual look has no need of.
        long size = structs.size("JNIHandleBlock");
        boolean many = sizes.stream()
                .anyMatch(each -> each.size() >= size && each.size() <= size + size / 4 && each.bytes() >= 4 * MIB);
        ThreadRoots threads = new ThreadRoots(heap, flags);
        for (JavaThreads.ThreadAddress thread :
                new JavaThreads(structs, flags).list().values()) {
            for (long first : threads.localBlocks(thread.address(), many)) {
                blocks += blocks < MOST_LINKS ? length(first, next) : 0;
            }
        }
        return bytes + blocks * structs.size("JNIHandleBlock");
    }

    /** A list that is still going at its cap is a circle, and counts as nothing. */
    private long length(long first, String link) {
        long length = 0;
        for (long node = first; node != 0 && structs.has(link); node = structs.word(node, link)) {
            if (++length > MOST_LINKS) {
                return 0;
            }
        }
        return length;
    }
}
