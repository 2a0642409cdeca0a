package dev.tidemark.internal.coredump;

import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.image.ProcessImage;
import dev.tidemark.internal.image.Residency;
import dev.tidemark.internal.linux.ListedMappings;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A core as the image of its process. It does not say which pages of a file were resident. So libraries and the archive of classes count
 * in full, and other files only where they are in memory alone, or were written to.
 */
public final class CoreImage implements ProcessImage, Residency, Closeable {
    private static final long AT_EXECFN = 31;
    private static final long AT_SYSINFO_EHDR = 33;
    private static final Pattern IN_MEMORY = Pattern.compile("/(?:memfd:|dev/zero|dev/shm/|SYSV).*");

    /** Some versions of gdb leave out what cannot be read. Up to this size, a gap between two mappings is taken for such a reservation. */
    private static final long LARGEST_RESERVATION = 1L << 41;

    private final CoreFile core;
    private final NavigableMap<Long, CoreFile.MappedFile> files = new TreeMap<>();
    private final CorePages pages;
    private final CoreLibraries libraries;
    private final MemoryReader reader;
    private AddressSpace space;
    private Map<Long, String> threadNames = Map.of();
    private long zgcUsed;

    /** {@code lister} finds the holes in the file, and {@code places} are where to look for its libraries. */
    public CoreImage(CoreFile core, Path file, @Nullable Path lister, List<Path> places) throws IOException {
        this.core = core;
        core.files().forEach(mapped -> files.put(mapped.start(), mapped));
        pages = new CorePages(
                core,
                file,
                lister,
                segment -> !files.containsKey(segment.start())
                        || isInMemory(path(segment))
                        || ((segment.flags() & Mapping.WRITE) != 0 && !isCode(path(segment))),
                segment -> isInMemory(path(segment)));
        space = mappings();
        libraries = new CoreLibraries(space, pages::read, places);
        reader = new MemoryReader(space, pages, pages::read, libraries::read, false);
    }

    private String path(CoreFile.Segment segment) {
        CoreFile.MappedFile file = files.get(segment.start());
        LongPredicate has = type -> core.auxiliary(type) >= segment.start() && core.auxiliary(type) < segment.end();
        return file != null ? file.path() : has.test(AT_EXECFN) ? "[stack]" : has.test(AT_SYSINFO_EHDR) ? "[vdso]" : "";
    }

    private static boolean isInMemory(String path) {
        return IN_MEMORY.matcher(path).matches();
    }

    private static boolean isCode(String path) {
        return path.contains(".so") || path.contains(".jsa") || path.contains(".aot");
    }

    private AddressSpace mappings() {
        NavigableMap<Long, Mapping> listed = new TreeMap<>();
        for (CoreFile.MappedFile file : files.values()) {
            listed.put(
                    file.start(),
                    Mapping.listed(
                            file.start(),
                            file.end(),
                            Mapping.READ,
                            file.offset(),
                            file.path(),
                            isCode(file.path()) ? file.end() - file.start() : 0,
                            0));
        }
        for (CoreFile.Segment segment : core.segments()) {
            String path = path(segment);
            CoreFile.MappedFile file = files.get(segment.start());
            long rss =
                    segment.flags() == 0 ? 0 : isCode(path) ? segment.end() - segment.start() : pages.resident(segment);
            int shared = path.contains("java_heap") && file != null ? Mapping.SHARED : 0;
            listed.put(
                    segment.start(),
                    Mapping.listed(
                            segment.start(),
                            file == null ? segment.end() : file.end(),
                            segment.flags() | shared,
                            file == null ? 0 : file.offset(),
                            path,
                            rss,
                            0));
        }
        List<Mapping> named = ListedMappings.withBrkArea(withZgcHeap(listed.values()));
        return ListedMappings.withoutFlags(core.byKernel() ? named : withReservations(named));
    }

    /** A core has all of ZGC's heap file, and up to three times. It counts once, and for no less than the heap has in use. */
    private List<Mapping> withZgcHeap(Collection<Mapping> listed) {
        Map<Long, Mapping> counted = new HashMap<>();
        listed.stream().filter(Mapping::zgcHeap).forEach(view -> counted.putIfAbsent(view.offset(), view));
        long missing = Math.max(
                0, zgcUsed - counted.values().stream().mapToLong(Mapping::rss).sum());
        List<Mapping> all = new ArrayList<>();
        for (Mapping mapping : listed) {
            boolean first = mapping.equals(counted.get(mapping.offset()));
            long zeros = first ? Math.min(missing, mapping.size() - mapping.rss()) : 0;
            missing -= zeros;
            all.add(
                    !mapping.zgcHeap()
                            ? mapping
                            : Mapping.listed(
                                    mapping.start(),
                                    mapping.end(),
                                    mapping.flags(),
                                    mapping.offset(),
                                    mapping.path(),
                                    first ? mapping.rss() + zeros : 0,
                                    0));
        }
        return all;
    }

    private static List<Mapping> withReservations(List<Mapping> listed) {
        List<Mapping> all = new ArrayList<>(listed);
        for (int i = 1; i < listed.size(); i++) {
            long start = listed.get(i - 1).end();
            if (listed.get(i).start() > start) {
                all.add(Mapping.listed(
                        start, Math.min(listed.get(i).start(), start + LARGEST_RESERVATION), 0, 0, "", 0, 0));
            }
        }
        return all;
    }

    /** Whether it is known exactly which anonymous pages were resident. */
    public boolean isExact() {
        return pages.isExact();
    }

    /** Counts these ranges as resident even where they are all zeros. */
    public void addWritten(Consumer<BiConsumer<Long, Long>> ranges) {
        ranges.accept(pages::addWritten);
        space = mappings();
        reader.forget(space);
    }

    public void setZgcUsed(long bytes) {
        zgcUsed = bytes;
        addWritten(ranges -> {});
    }

    /** A core has no names of threads, but the JVM in it does. */
    public void nameThreads(Map<Long, String> names) {
        threadNames = Map.copyOf(names);
    }

    public CoreLibraries libraries() {
        return libraries;
    }

    @Override
    public AddressSpace space() {
        return space;
    }

    @Override
    public MemoryReader reader() {
        return reader;
    }

    @Override
    public Residency residency() {
        return this;
    }

    @Override
    public long resident(Mapping mapping, long start, long end) {
        return pages.resident(mapping, start, end);
    }

    @Override
    public boolean countsPages() {
        return true;
    }

    @Override
    public long unlisted() {
        return 0;
    }

    @Override
    public Map<Long, String> threadNames() {
        return threadNames;
    }

    @Override
    public long firstThread() {
        return core.pid();
    }

    @Override
    public void close() throws IOException {
        reader.close();
        libraries.close();
    }
}
