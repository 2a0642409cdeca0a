package dev.tidemark.internal.coredump;

import static dev.tidemark.internal.image.Pages.PAGE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.tidemark.internal.image.Pages;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which of a core's pages were resident. The kernel leaves a hole in the file for each page that was never touched, and those tell it
 * exactly. Without such holes a page counts if it is not all zeros, or if it is known to have been written.
 */
final class CorePages implements Pages {
    private static final int BUFFER = 64 * PAGE;

    /** A JVM always has some pages of zeros, so a file with none among its data has had its holes made by a copy. */
    private static final int LEAST_ZERO_PAGES = 8;

    private final CoreFile core;
    private final NavigableMap<Long, CoreFile.Segment> segments = new TreeMap<>();
    private final Map<CoreFile.Segment, BitSet> written = new HashMap<>();
    private final boolean exact;

    /**
     * Finds the pages of the {@code counted} segments.
     *
     * @param lister the program that finds the holes, if they are as the core's writer left them
     * @param shared which segments are shared memory, which the kernel dumps with no holes
     */
    CorePages(
            CoreFile core,
            Path file,
            @Nullable Path lister,
            Predicate<CoreFile.Segment> counted,
            Predicate<CoreFile.Segment> shared)
            throws IOException {
        this.core = core;
        core.segments().forEach(segment -> segments.put(segment.start(), segment));
        NavigableMap<Long, Long> extents = lister == null ? new TreeMap<>() : extents(lister, file);
        boolean sparse = extents.size() > 1 && core.byKernel();
        if (extents.isEmpty()) {
            extents.put(0L, core.size());
        }
        long room = core.size();
        for (CoreFile.Segment segment : segments.values()) {
            // The segments of a damaged file can all claim the same bytes.
            if (counted.test(segment) && (room -= inFile(segment)) >= 0) {
                written.put(segment, withData(segment, extents));
            }
        }
        dropZeros(shared, Long.MAX_VALUE);
        exact = dropZeros(shared.negate(), sparse ? LEAST_ZERO_PAGES : Long.MAX_VALUE);
    }

    private static NavigableMap<Long, Long> extents(Path lister, Path file) {
        NavigableMap<Long, Long> extents = new TreeMap<>();
        try {
            Process listing = new ProcessBuilder(
                            lister.toString(), file.toRealPath().toString())
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            listing.inputReader(US_ASCII)
                    .lines()
                    .forEach(line -> extents.put(
                            Long.valueOf(line.substring(0, line.indexOf(' '))),
                            Long.valueOf(line.substring(line.indexOf(' ') + 1))));
            return listing.onExit().join().exitValue() == 0 ? extents : new TreeMap<>();
        } catch (IOException cannotRun) {
            return extents;
        }
    }

    private long inFile(CoreFile.Segment segment) {
        return Math.max(0, Math.min(segment.dumped(), core.size() - segment.offset())) & -PAGE;
    }

    private BitSet withData(CoreFile.Segment segment, NavigableMap<Long, Long> extents) {
        BitSet pages = new BitSet();
        long from = segment.offset();
        long to = from + inFile(segment);
        extents.subMap(Objects.requireNonNullElse(extents.floorKey(from), from), to)
                .forEach((start, end) -> {
                    if (end > from) {
                        pages.set((int) ((Math.max(start, from) - from) / PAGE), (int)
                                ((Math.min(end, to) - from + PAGE - 1) / PAGE));
                    }
                });
        return pages;
    }

    /** Takes the pages of zeros off, unless it finds as many as {@code proof}. Returns whether it did find those. */
    private boolean dropZeros(Predicate<CoreFile.Segment> chosen, long proof) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocateDirect(BUFFER);
        long[] words = new long[PAGE / Long.BYTES];
        IdentityHashMap<BitSet, BitSet> empty = new IdentityHashMap<>();
        long found = 0;
        // The small segments come first, since the JVM's tables are where zeros are surest to be found.
        for (CoreFile.Segment segment : written.keySet().stream()
                .filter(chosen)
                .sorted(Comparator.comparingLong(CoreFile.Segment::dumped))
                .toList()) {
            BitSet pages = Objects.requireNonNull(written.get(segment));
            BitSet blank = empty.computeIfAbsent(pages, key -> new BitSet());
            for (int page = pages.nextSetBit(0); page >= 0; ) {
                int count = Math.min(BUFFER / PAGE, pages.nextClearBit(page) - page);
                core.read(segment.offset() + (long) page * PAGE, buffer.clear().limit(count * PAGE));
                LongBuffer content =
                        buffer.clear().order(ByteOrder.nativeOrder()).asLongBuffer();
                for (int i = 0; i < count; i++) {
                    int at = i * words.length;
                    if (isZero(content, at, words)) {
                        blank.set(page + i);
                        found++;
                    }
                }
                if (found >= proof) {
                    return true;
                }
                page = pages.nextSetBit(page + count);
            }
        }
        empty.forEach(BitSet::andNot);
        return false;
    }

    private static boolean isZero(LongBuffer content, int at, long[] words) {
        if ((content.get(at) | content.get(at + 1)) != 0) {
            return false;
        }
        content.get(at, words);
        long bits = 0;
        for (int i = 0; i < words.length; i += 4) {
            bits |= words[i] | words[i + 1] | words[i + 2] | words[i + 3];
        }
        return bits == 0;
    }

    /** Whether the file's holes told which pages were resident. */
    boolean isExact() {
        return exact;
    }

    /** Counts a range as resident, as far as it was dumped. */
    void addWritten(long start, long end) {
        for (CoreFile.Segment segment : within(start, end)) {
            BitSet pages = written.get(segment);
            long from = Math.max(0, start - segment.start());
            long to = Math.min(inFile(segment), end - segment.start());
            if (pages != null && from < to) {
                pages.set((int) (from / PAGE), (int) ((to + PAGE - 1) / PAGE));
            }
        }
    }

    private Collection<CoreFile.Segment> within(long start, long end) {
        return start >= end
                ? List.of()
                : segments.subMap(Objects.requireNonNullElse(segments.floorKey(start), start), end)
                        .values();
    }

    @Override
    public BitSet present(long start, long end, boolean ownOnly) {
        BitSet present = new BitSet();
        for (CoreFile.Segment segment : within(start, end)) {
            BitSet pages = written.get(segment);
            long from = Math.max(0, start - segment.start()) / PAGE;
            long to = Math.min(inFile(segment), end - segment.start()) / PAGE;
            int shift = (int) ((segment.start() - start) / PAGE);
            if (pages == null && from < to) {
                present.set((int) from + shift, (int) to + shift);
            }
            BitSet part = pages == null || from >= to ? new BitSet() : pages.get((int) from, (int) to);
            for (int run = part.nextSetBit(0); run >= 0; run = part.nextSetBit(part.nextClearBit(run))) {
                present.set(run + (int) from + shift, part.nextClearBit(run) + (int) from + shift);
            }
        }
        return present;
    }

    /** The resident bytes of a segment whose pages were looked at. */
    long resident(CoreFile.Segment segment) {
        return written.containsKey(segment)
                ? (long) PAGE * Objects.requireNonNull(written.get(segment)).cardinality()
                : 0;
    }

    /** A page that the file has lost is as much out of reach as one in swap. */
    @Override
    public boolean swapped(long page) {
        return within(page, page + PAGE).stream()
                .anyMatch(segment ->
                        page - segment.start() >= inFile(segment) && page - segment.start() < segment.dumped());
    }

    int read(long address, ByteBuffer into) {
        Map.Entry<Long, CoreFile.Segment> below = segments.floorEntry(address);
        long left = below == null ? 0 : inFile(below.getValue()) - (address - below.getKey());
        if (below == null || left <= 0) {
            return 0;
        }
        int limit = into.limit();
        try {
            int count = core.read(below.getValue().offset() + address - below.getKey(), into.limit((int)
                    Math.min(limit, into.position() + left)));
            return count + (count == left && into.limit(limit).hasRemaining() ? read(address + count, into) : 0);
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        } finally {
            into.limit(limit);
        }
    }
}
