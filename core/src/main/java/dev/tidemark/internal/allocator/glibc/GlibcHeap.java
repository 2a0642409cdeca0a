package dev.tidemark.internal.allocator.glibc;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.AllocatorWalk.Doubt;
import dev.tidemark.internal.allocator.AllocatorWalk.MallocPart;
import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.Tally;
import dev.tidemark.internal.allocator.WalkRequest;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.image.Pages;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.linux.Library;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Walks all of glibc's arenas and large blocks. */
public final class GlibcHeap {

    private GlibcHeap() {}

    /** Walks the heaps and adds them to the claims. The result is empty if glibc's main arena cannot be found. */
    static Optional<AllocatorWalk> walk(WalkRequest request) {
        MemoryReader reader = request.reader();
        Claims claims = request.claims();
        Deadline deadline = request.deadline();
        BlockListener blocks = request.everyListener();
        Optional<Library> libc = Library.find(reader, Glibc::isLibrary);
        List<Arena> arenas = libc.map(library -> Arena.all(reader, library)).orElse(List.of());
        if (arenas.isEmpty()) {
            return Optional.empty();
        }
        List<List<Arena.ArenaHeap>> heaps = new ArrayList<>();
        for (int i = 0; i < arenas.size(); i++) {
            heaps.add(heaps(reader, arenas, i));
            for (Arena.ArenaHeap heap : heaps.get(i)) {
                claims.add(new Region(heap.start(), heap.end(), Kind.MALLOC, name(i), Basis.MEASURED));
            }
        }

        // The large blocks go first: unlike a heap, they cannot be sampled when time runs out.
        Tally total = new Tally();
        Long counted = heaps.get(0).isEmpty()
                ? null
                : MappedBlocks.countedByGlibc(
                        reader, libc.get(), heaps.get(0).get(0).first());
        Deadline half = Deadline.after(Duration.ofMillis(Math.max(200, deadline.millisLeft() / 2)));
        long found =
                new MappedBlocks(reader, claims, total, blocks).claim(counted == null ? Long.MAX_VALUE : counted, half);
        long missed = counted == null ? 0 : Math.max(0, counted - found);
        total.overhead(missed, 0);
        boolean cutShort = counted == null && half.passed();
        boolean late = half.passed() && found < Objects.requireNonNullElse(counted, Long.MAX_VALUE);
        List<MallocPart> parts = new ArrayList<>();
        parts.add(new MallocPart(AllocatorWalk.LARGE_BLOCKS, found, 0, 0, missed));

        boolean longLists = false;
        for (int i = 0; i < arenas.size(); i++) {
            // The arena has moved on since it was claimed, so its ends are read again.
            reader.forget();
            FastBins fastBins = new FastBins(reader, arenas.get(i), deadline);
            longLists |= fastBins.anyTooLong();
            parts.add(walkArena(reader, arenas, i, fastBins, deadline, total, blocks));
        }

        // A JVM is never quite still, so a little that changed under the walk does not make it an estimate.
        long unseen = parts.stream()
                .mapToLong(part -> part.guessed() + part.unknown())
                .sum();
        boolean seenEnough =
                !cutShort && unseen <= Math.max(256 * KIB, (total.inUseResident() + total.freeResident()) / 100);
        Basis basis = seenEnough ? Basis.MEASURED : Basis.ESTIMATED;
        Malloc malloc = new Malloc(
                Malloc.GLIBC,
                version(reader, libc.get()),
                total.inUse(),
                basis,
                arenas.size(),
                total.trimmable(),
                total.leadingSizes());
        Doubt doubt = longLists ? Doubt.MANY_SMALL_FREED : Doubt.CHANGED;
        if (late || deadline.passed()) {
            doubt = Doubt.OUT_OF_TIME;
        } else if (reader.space()
                .first(mapping -> mapping.has(Mapping.HAS_SWAP))
                .isPresent()) {
            doubt = Doubt.SWAPPED;
        }
        if (request.blocks() != null) {
            request.blocks().listed(seenEnough || doubt == Doubt.MANY_SMALL_FREED);
        }
        return Optional.of(new AllocatorWalk(malloc, parts, missed, doubt, start -> usableAt(reader, claims, start)));
    }

    /** A block has its size in the word before it, and in an arena the next header says that it is in use. */
    private static long usableAt(MemoryReader reader, Claims claims, long start) {
        if ((start & 15) != 0
                || claims.between(start, start + 1).stream().noneMatch(region -> region.kind() == Kind.MALLOC)) {
            return 0;
        }
        long header = reader.word(start - Long.BYTES);
        long size = header & -16;
        if (size < 32 || size > GIB || (header & 8) != 0) {
            return 0;
        } else if ((header & 2) != 0) {
            return start % Pages.PAGE == 16 ? size - 16 : 0;
        }
        return (reader.word(start + size - Long.BYTES) & 1) == 0 ? 0 : size - Long.BYTES;
    }

    /** Whether an address is in a heap of an arena other than the main one. An arena lies just after its first heap's header. */
    public static boolean holds(MemoryReader reader, long address) {
        long heap = address & -Arena.HEAP_SIZE;
        long arena = reader.word(heap);
        return arena != 0 && reader.word(arena & -Arena.HEAP_SIZE) == arena && address - heap < reader.word(heap + 16);
    }

    private static MallocPart walkArena(
            MemoryReader reader,
            List<Arena> arenas,
            int index,
            FastBins fastBins,
            Deadline deadline,
            Tally total,
            BlockListener blocks) {
        Queue<Arena.ArenaHeap> heaps = new ConcurrentLinkedQueue<>(heaps(reader, arenas, index));
        // The time goes to the kernel's copying, which a second core halves.
        FutureTask<HeapWalk.WalkedHeap> helper = null;
        if (heaps.size() > 1 && Runtime.getRuntime().availableProcessors() > 1) {
            helper = new FutureTask<>(() -> {
                try (MemoryReader second = reader.forAnotherThread()) {
                    return HeapWalk.walkAll(second, heaps, false, fastBins, deadline, blocks);
                }
            });
            new Thread(helper, "walk").start();
        }
        HeapWalk.WalkedHeap result = HeapWalk.walkAll(reader, heaps, index == 0, fastBins, deadline, blocks);
        try {
            result = helper == null ? result : result.plus(helper.get());
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw Problem.interrupted();
        } catch (ExecutionException failure) {
            throw new IllegalStateException(failure);
        }
        Tally tally = result.tally();
        fastBins.release(tally);
        total.add(tally, 1);
        return new MallocPart(
                name(index), tally.inUseResident(), tally.freeResident(), result.unknown(), result.guessed());
    }

    private static List<Arena.ArenaHeap> heaps(MemoryReader reader, List<Arena> arenas, int index) {
        return index == 0
                ? arenas.get(0).mainHeap(reader).stream().toList()
                : arenas.get(index).heaps(reader);
    }

    private static String name(int index) {
        return index == 0 ? Glibc.MAIN_ARENA : "arena " + index;
    }

    /** Reads glibc's version from the code of {@code gnu_get_libc_version}, which loads the address of a constant. */
    private static @Nullable String version(MemoryReader reader, Library libc) {
        long function = libc.symbol("gnu_get_libc_version");
        ByteBuffer code = ByteBuffer.wrap(reader.bytes(function, 24)).order(ByteOrder.LITTLE_ENDIAN);
        return IntStream.rangeClosed(0, code.limit() - 8)
                .mapToObj(at -> reader.string(addressLoaded(function + at, code.getLong(at))))
                .filter(text -> text.matches("2\\.[0-9.]{1,10}"))
                .findFirst()
                .orElse(null);
    }

    /** What these eight bytes of code load, if they are x86-64's {@code lea rax} or arm64's {@code adrp} and {@code add}. */
    static long addressLoaded(long address, long code) {
        if ((code & 0xffffff) == 0x058d48) {
            return address + 7 + (int) (code >>> 24);
        } else if ((code & 0xffc003ff_9f00001fL) == 0x91000000_90000000L) {
            long pages = ((code << 40) >> 45 << 2) | ((code >>> 29) & 3);
            return (address & -4096) + (pages << 12) + ((code >>> 42) & 0xfff);
        }
        return 0;
    }
}
