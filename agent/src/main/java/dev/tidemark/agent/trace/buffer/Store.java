package dev.tidemark.agent.trace.buffer;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.tracing.file.TraceLayout;
import dev.tidemark.internal.tracing.options.Setup;
import dev.tidemark.internal.tracing.options.TraceOption;
import dev.tidemark.internal.tracing.options.Xtrace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The buffers and their files. A platform thread has a ring to itself, and virtual threads share a few. */
@SuppressWarnings("NonAtomicVolatileUpdate")
public final class Store {
    private static final int MAX_RINGS = 2048;

    /** Up to this many, a new thread leaves the records of those that have ended alone. */
    private static final int FRESH_RINGS = 256;

    private static final long EXCEPTION_RING = 64 * KIB;
    private static final long MAX_RING_BYTES = 256 * MIB;
    private static final long MAX_DICTIONARY = 16 * MIB;
    private static final int MAX_THREAD_NAMES = 20_000;
    private static final AtomicInteger STORES = new AtomicInteger();

    public final int number = STORES.incrementAndGet();
    private final StoreOptions options;
    private final SpinLock lock = new SpinLock();
    private final byte[] header = header();
    private final List<byte[]> dictionary = new ArrayList<>();
    private final List<Ring> rings = new ArrayList<>();
    private final @Nullable Archive output;
    private final @Nullable Archive exceptionOutput;
    private final BlockFile live;
    private final ByteBuffer map;
    private final Ring[] shared = new Ring[Math.min(64, 4 * Runtime.getRuntime().availableProcessors())];
    private final Ring exceptions;
    private final byte[] scratch = new byte[TraceLayout.BLOCK];
    private long ringBytes;
    private long dictionaryBytes;
    private int threadNames;
    private int nextAdopted;
    private boolean closed;

    /** The options that make a store. A change of any needs a new one. */
    public record StoreOptions(
            long ringSize, Optional<TraceOption.OutputFile> output, Optional<TraceOption.OutputFile> exceptionOutput) {
        public static StoreOptions of(Setup setup) {
            return new StoreOptions(
                    setup.amount("buffers", 8 * KIB),
                    setup.last("output", TraceOption.OutputFile.class),
                    setup.last("exception.output", TraceOption.OutputFile.class));
        }
    }

    public Store(StoreOptions options) throws IOException {
        this.options = options;
        List<Path> paths = options.output()
                .map(Archive::paths)
                .orElseGet(() -> List.of(Path.of(
                                System.getProperty("java.io.tmpdir"),
                                Xtrace.buffersOf(ProcessHandle.current().pid()))
                        .toAbsolutePath()));
        List<Path> ofExceptions = options.exceptionOutput().map(Archive::paths).orElse(List.of());
        List<Path> all = Stream.concat(paths.stream(), ofExceptions.stream()).toList();
        for (Path path : all) {
            BlockFile.checkReplaceable(path);
            if (Collections.frequency(all, path) > 1 || !Files.isWritable(Objects.requireNonNull(path.getParent()))) {
                throw new IOException(path
                        + (Collections.frequency(all, path) > 1
                                ? " is named twice"
                                : " is in a folder that is missing or read-only"));
            }
        }
        for (Path path : all) {
            BlockFile.makeWay(path);
        }
        output = options.output().isEmpty()
                ? null
                : new Archive(
                        paths.subList(0, Math.max(1, paths.size() - 1)),
                        options.output().get().size(),
                        header,
                        dictionary);
        exceptionOutput = ofExceptions.isEmpty()
                ? null
                : new Archive(
                        ofExceptions, options.exceptionOutput().orElseThrow().size(), header, dictionary);
        live = output != null && paths.size() == 1
                ? output.file()
                : new BlockFile(paths.get(paths.size() - 1), MAX_RING_BYTES, header);
        map = live.map();
        Arrays.setAll(shared, i -> newRing(4 * options.ringSize(), false));
        exceptions = newRing(EXCEPTION_RING, true);
    }

    @SuppressWarnings("ByteBufferBackingArray")
    private static byte[] header() {
        return TraceLayout.block()
                .put(TraceLayout.MAGIC.getBytes(UTF_8))
                .putInt(TraceLayout.VERSION_AT, TraceLayout.VERSION)
                .putLong(TraceLayout.PID_AT, ProcessHandle.current().pid())
                .putLong(TraceLayout.EPOCH_AT, ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()))
                .putLong(TraceLayout.NANOS_AT, System.nanoTime())
                .array();
    }

    public StoreOptions options() {
        return options;
    }

    private boolean liveIsOutput() {
        return output != null && output.paths().size() == 1;
    }

    public List<String> files() {
        return Stream.concat(archives().flatMap(archive -> archive.paths().stream()), Stream.of(live.path))
                .filter(Files::exists)
                .map(Path::toString)
                .distinct()
                .toList();
    }

    private Stream<Archive> archives() {
        return Stream.of(output, exceptionOutput).filter(Objects::nonNull);
    }

    private Ring newRing(long size, boolean ofExceptions) {
        Ring ring = new Ring(this, map, rings.size(), size, ofExceptions);
        rings.add(ring);
        return ring;
    }

    @SuppressWarnings("ReferenceEquality")
    public void write(PointLayout point, Caller caller, long time, boolean minimal) {
        if (caller.store != this || point.definedIn != number) {
            introduce(point, caller);
        }
        Ring own = caller.ring;
        if (own != null) {
            own.write(point, caller, time, minimal);
            return;
        }
        // A virtual thread takes another ring if its own is in use.
        int at = Math.floorMod(caller.id, shared.length);
        for (int tries = 0; tries < shared.length; tries++, at = (at + 1) % shared.length) {
            if (writeShared(shared[at], false, point, caller, time, minimal)) {
                return;
            }
        }
        writeShared(shared[at], true, point, caller, time, minimal);
    }

    /** Returns false, and writes nothing, unless the thread has a ring of its own with room in its block. */
    @SuppressWarnings("ReferenceEquality")
    public boolean writeNumbers(PointLayout point, Caller caller, int count, long first, long second) {
        Ring own = caller.ring;
        return own != null
                && caller.store == this
                && point.definedIn == number
                && own.writeNumbers(point, caller, count, first, second);
    }

    public void writeException(PointLayout point, Caller caller, long time) {
        introduce(point, caller);
        writeShared(exceptions, true, point, caller, time, false);
    }

    private static boolean writeShared(
            Ring ring, boolean wait, PointLayout point, Caller caller, long time, boolean minimal) {
        if (wait) {
            ring.lock.lock(caller);
        } else if (!ring.lock.tryLock()) {
            return false;
        }
        try {
            ring.write(point, caller, time, minimal);
            return true;
        } finally {
            ring.lock.released++;
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void introduce(PointLayout point, Caller caller) {
        if (point.definedIn != number) {
            define(TraceLayout.pointEntry(point.key, point.definition, point.kinds), true, caller);
            point.definedIn = number;
        }
        if (caller.store != this) {
            caller.ring = caller.isVirtual() ? null : ringFor(caller);
            caller.store = this;
            if (!caller.isVirtual() && threadNames < MAX_THREAD_NAMES) {
                threadNames++;
                define(TraceLayout.threadEntry(caller.id, caller.thread.getName()), false, caller);
            }
        }
    }

    private @Nullable Ring ringFor(Caller caller) {
        lock.lock(caller);
        try {
            for (int i = 0; rings.size() >= FRESH_RINGS && i < rings.size(); i++) {
                nextAdopted = (nextAdopted + 1) % rings.size();
                if (rings.get(nextAdopted).adopt()) {
                    return rings.get(nextAdopted);
                }
            }
            return rings.size() < MAX_RINGS ? newRing(options.ringSize(), false) : null;
        } finally {
            lock.released++;
        }
    }

    /** Without its name a method or thread still has its number, so only a tracepoint's entry is {@code needed}. */
    public void define(byte[] entry, boolean needed, Caller caller) {
        lock.lock(caller);
        try {
            if (!closed && (needed || dictionaryBytes < MAX_DICTIONARY)) {
                dictionaryBytes += entry.length;
                dictionary.add(entry);
                live.define(List.of(entry));
                if (output != null && !liveIsOutput()) {
                    output.file().define(List.of(entry));
                }
                if (exceptionOutput != null) {
                    exceptionOutput.file().define(List.of(entry));
                }
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure.getMessage(), failure);
        } finally {
            lock.released++;
        }
    }

    /**
     * Returns the offset of one more block for a ring that {@code has} so many, or 0 if it gets none. Rings leave three
     * quarters of an output file to the copies of full blocks.
     */
    int reserve(int has, Caller caller) {
        lock.lock(caller);
        try {
            long most = liveIsOutput() ? Math.min(MAX_RING_BYTES, live.limit() / 4) : MAX_RING_BYTES;
            if (closed || (has > 0 && ringBytes >= most) || live.size() + TraceLayout.BLOCK > map.capacity()) {
                return 0;
            }
            ringBytes += TraceLayout.BLOCK;
            return live.reserve();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure.getMessage(), failure);
        } finally {
            lock.released++;
        }
    }

    void filled(Ring ring, int block, Caller caller) {
        Archive archive = ring.ofExceptions ? exceptionOutput : output;
        if (archive == null) {
            return;
        }
        lock.lock(caller);
        try {
            if (!closed) {
                map.get(block, scratch);
                archive.add(scratch);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure.getMessage(), failure);
        } finally {
            lock.released++;
        }
    }

    private <T> List<T> copyOf(List<T> list) {
        lock.lock(Callers.current());
        try {
            return List.copyOf(list);
        } finally {
            lock.released++;
        }
    }

    public void snap(Path path) throws IOException {
        try (BlockFile file = new BlockFile(path, Xtrace.MAX_FILE, header)) {
            for (Ring ring : copyOf(rings)) {
                for (byte[] block : ring.copies(false)) {
                    file.copy(block);
                }
            }
            file.define(copyOf(dictionary));
        }
    }

    /** The blocks of a ring that no output has yet. */
    private List<byte[]> unsaved(Ring ring) {
        boolean saved = liveIsOutput() && (!ring.ofExceptions || exceptionOutput == null);
        return saved ? List.of() : ring.copies(!ring.ofExceptions || exceptionOutput != null);
    }

    /**
     * Closes the files. Rings that are in no output file only serve after a kill, so they are deleted unless
     * {@code keep} is set.
     */
    public void close(boolean keep) throws IOException {
        if (closed) {
            return;
        }
        lock.lock(Callers.current());
        try (live) {
            closed = true;
            for (Ring ring : rings) {
                Archive archive = ring.ofExceptions && exceptionOutput != null ? exceptionOutput : output;
                if (archive != null) {
                    for (byte[] block : unsaved(ring)) {
                        archive.add(block);
                    }
                }
            }
            for (Archive archive :
                    archives().filter(each -> !each.file().equals(live)).toList()) {
                archive.close();
            }
            if (!liveIsOutput() && (!keep || ringBytes == 0)) {
                live.delete();
            }
        } finally {
            lock.released++;
        }
    }
}
