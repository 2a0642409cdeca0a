package dev.tidemark.internal.process;

import dev.tidemark.internal.allocator.NativeAllocator;
import dev.tidemark.internal.allocator.detect.Allocators;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.image.ProcessImage;
import dev.tidemark.internal.image.Residency;
import dev.tidemark.internal.linux.AddressedFile;
import dev.tidemark.internal.linux.LibraryFiles;
import dev.tidemark.internal.linux.Pagemap;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.linux.Smaps;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Tracking;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A process opened for one look: its mappings as they were then, and its memory if that is allowed. */
public final class Target implements ProcessImage, Residency, Closeable {
    private final Proc process;
    private final Smaps smaps;
    private final Map<Long, String> threadNames;
    private final List<Closeable> files = new ArrayList<>();
    private final @Nullable Pagemap pagemap;
    private final @Nullable MemoryReader reader;

    public Target(Proc process, boolean readMemory) {
        this(process, readMemory, "smaps");
    }

    /** Opens a process without the resident sizes of its mappings, which is far cheaper. */
    public static Target withoutSizes(Proc process, boolean readMemory) {
        return new Target(process, readMemory, "maps");
    }

    private Target(Proc process, boolean readMemory, String map) {
        this.process = process;
        smaps = readSmaps(process, map);
        threadNames = process.threadNames();
        pagemap = open(() -> new Pagemap(process));
        // Without the page map there is no telling which pages are safe to read.
        AddressedFile memory = readMemory && pagemap != null
                ? OpenedMemory.of(process).orElseGet(() -> open(() -> new AddressedFile(process, "mem")))
                : null;
        LibraryFiles libraries = new LibraryFiles(process);
        files.add(libraries);
        reader = memory == null || pagemap == null
                ? null
                : new MemoryReader(smaps.space(), pagemap, memory, libraries::read, process.isSelf());
        if (reader != null) {
            files.add(reader);
        }
    }

    private interface Opener<T> {
        T open() throws IOException;
    }

    private <T extends Closeable> @Nullable T open(Opener<T> opener) {
        try {
            T file = opener.open();
            files.add(file);
            return file;
        } catch (IOException forbidden) {
            return null;
        }
    }

    /** Lets {@link #reader} reach what has been mapped since. */
    public void remap() {
        if (reader != null) {
            reader.forget(readSmaps(process, "maps").space());
        }
    }

    private static Smaps readSmaps(Proc process, String map) {
        try (InputStream in = new FileInputStream(process.path(map).toFile())) {
            Smaps smaps = Smaps.read(in);
            if (smaps.space().mappings().isEmpty()) {
                throw process.stat().filter(Proc.Stat::kernelThread).isPresent()
                        ? new Problem(
                                "pid " + process.pid() + " is a kernel thread, which has no memory of its own",
                                "'tidemark ps' lists the JVMs")
                        : ended(process);
            }
            return smaps;
        } catch (IOException failure) {
            if (!process.alive()) {
                throw ended(process);
            }
            long uid = process.uid();
            throw uid != Proc.self().uid()
                    ? new Problem(
                            "pid " + process.pid() + " belongs to uid " + uid
                                    + ", and its memory map is closed to others",
                            "run as that user (sudo -u '#" + uid + "'), or as root with CAP_SYS_PTRACE")
                    : new Problem(
                            "the kernel does not show the memory map of pid " + process.pid()
                                    + ", which has another group or more capabilities than we do",
                            "run as root with CAP_SYS_PTRACE");
        }
    }

    public static Problem ended(Proc process) {
        return new Problem(
                Problem.Reason.ENDED,
                "pid " + process.pid() + " ended during the look",
                "'tidemark ps' lists the JVMs that are running");
    }

    public Proc process() {
        return process;
    }

    public Smaps smaps() {
        return smaps;
    }

    @Override
    public AddressSpace space() {
        return smaps.space();
    }

    @Override
    public long firstThread() {
        return process.ownPid();
    }

    @Override
    public Map<Long, String> threadNames() {
        return threadNames;
    }

    @Override
    public @Nullable MemoryReader reader() {
        return reader;
    }

    @Override
    public long unlisted() {
        return 0;
    }

    @Override
    public Residency residency() {
        return this;
    }

    @Override
    public boolean countsPages() {
        return pagemap != null;
    }

    /** Without the page map, a mapping's resident pages are taken to be spread evenly. */
    @Override
    public long resident(Mapping mapping, long start, long end) {
        return pagemap != null
                ? pagemap.resident(mapping, start, end)
                : Sizes.share(mapping.rss(), end - start, mapping.size());
    }

    /** Reads the tracker's state. The result is empty if there is none, or if it is not understood. */
    public Optional<Tracking> tracking() {
        return fromState(StateFile::read);
    }

    public <T> Optional<T> fromState(Function<StateFile, T> reading) {
        try (StateFile state = StateFile.of(process, space()).orElse(null)) {
            return Optional.ofNullable(state).map(reading);
        } catch (IOException | Problem unreadable) {
            return Optional.empty();
        }
    }

    public NativeAllocator allocator() {
        return Allocators.identify(space(), process.environment().getOrDefault("LD_PRELOAD", ""), reader);
    }

    public Optional<HotSpot> hotSpot(boolean attach) {
        return HotSpot.open(process, space(), reader, threadNames.values(), attach);
    }

    @Override
    public void close() {
        try {
            for (Closeable file : files) {
                file.close();
            }
            files.clear();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
