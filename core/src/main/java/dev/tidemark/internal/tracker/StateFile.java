package dev.tidemark.internal.tracker;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Magic;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.linux.Proc;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * An open state. It is read and never mapped, so that nothing done to the file can crash us.
 *
 * <p>Closing any descriptor of a file drops this process's locks on it, so a lease needs the only one.
 */
public final class StateFile implements Closeable {
    /** How the name of the tracker's library starts. */
    public static final String LIBRARY = "libtidemark";

    private static final int CHUNK = 1 << 16;

    private final FileChannel channel;
    private final String name;
    private final byte[] copy = new byte[StateLayout.SIZE];
    private int length;
    private @Nullable FileLock lease;

    private StateFile(FileChannel channel, String name) {
        this.channel = channel;
        this.name = name;
    }

    /** Reads a state that a core has. The result is empty if these bytes are none. */
    public static Optional<Tracking> parse(MemoryReader reader, Mapping mapping) {
        return mapping.size() == StateLayout.SIZE
                        && reads(ByteBuffer.wrap(reader.bytes(mapping.start(), StateLayout.MAGIC.length())))
                ? Optional.of(
                        new StateParser(new StateBytes(reader.bytes(mapping.start(), StateLayout.SIZE))).tracking())
                : Optional.empty();
    }

    public static StateFile open(Path file) throws IOException {
        return new StateFile(FileChannel.open(file), file.toString());
    }

    /** Whether a mapping may be a state. Only the library itself tells it from another file of that size. */
    public static boolean mayBe(Mapping mapping) {
        return mapping.size() == StateLayout.SIZE
                && mapping.has(Mapping.SHARED)
                && mapping.has(Mapping.WRITE)
                && mapping.offset() == 0;
    }

    public static Optional<Mapping> library(AddressSpace space) {
        return space.first(mapping -> mapping.fileName().startsWith(LIBRARY));
    }

    /** The state that a process has mapped, through its own descriptor, since the name may be gone or never have been. */
    public static Optional<StateFile> of(Proc process, AddressSpace space) {
        List<String> paths = library(space).isEmpty()
                ? List.of()
                : space.mappings().stream()
                        .filter(StateFile::mayBe)
                        .map(Mapping::path)
                        .toList();
        for (int descriptor : paths.isEmpty() ? List.<Integer>of() : Proc.ids(process.path("fd"))) {
            Path link = process.path("fd/" + descriptor);
            if (paths.contains(Proc.link(link).replace(" (deleted)", "")) && Files.isRegularFile(link)) {
                try {
                    StateFile state =
                            new StateFile(FileChannel.open(link), "the tracker's state in pid " + process.pid());
                    if (state.hasMagic()) {
                        return Optional.of(state);
                    }
                    state.close();
                } catch (IOException closedMeanwhile) {
                    return Optional.empty();
                }
            }
        }
        return Optional.empty();
    }

    private boolean hasMagic() throws IOException {
        ByteBuffer magic = ByteBuffer.allocate(StateLayout.MAGIC.length());
        channel.read(magic, 0);
        return reads(magic);
    }

    /** Whether a file with these first bytes is a state. */
    public static boolean reads(ByteBuffer start) {
        return Magic.starts(start, StateLayout.MAGIC);
    }

    /** Keeps a tracker that {@code leaks} started running, until this is closed or this process ends. */
    public void lease() throws IOException {
        lease = channel.lock(0, 1, true);
    }

    /** Gives the lease up, and waits a few ticks for the tracker to stop, as it will unless someone else has one. */
    public void release() throws IOException {
        if (lease == null) {
            return;
        }
        lease.release();
        Deadline deadline = Deadline.after(Duration.ofMillis(400));
        for (Tracking.TrackedRun run = read().run();
                run.leased() && run.status() == Tracking.Status.RUNNING && !deadline.passed();
                run = read().run()) {
            LockSupport.parkNanos(20_000_000);
        }
    }

    /** Reads the state again, as it is now. */
    public synchronized Tracking read() {
        try {
            if (!hasMagic()) {
                throw new Problem(
                        name + (channel.size() == 0 ? " is empty" : " is not a tracker's state file"),
                        "give the FILE from 'tidemark jvm-options --state FILE' or 'tidemark leaks --save FILE'");
            }
            // It is read in pieces, since a read into the heap goes through a native buffer of the same size.
            length = 0;
            for (int count = 0; count >= 0 && length < copy.length; length += Math.max(0, count)) {
                count = channel.read(ByteBuffer.wrap(copy, length, Math.min(CHUNK, copy.length - length)), length);
            }
        } catch (IOException failure) {
            throw new Problem(
                    "cannot read " + name + " (" + failure.getMessage() + ")", "check its disk, or copy it again");
        }
        Arrays.fill(copy, length, copy.length, (byte) 0);
        long version = bytes().u32(StateLayout.VERSION_AT);
        if (version > StateLayout.VERSION) {
            throw new Problem(
                    name + " has format version " + version + ", and this Tidemark reads up to " + StateLayout.VERSION,
                    "use the release that wrote it, or a later one");
        } else if (version == 0 || length < StateLayout.OWNERS.end()) {
            throw new Problem(
                    name + " ends before it holds anything",
                    version == 0 && length >= StateLayout.HEADER.end()
                            ? "the process was killed as it started, so try the file of the run before, with .1 added"
                            : "copy it again, whole: it has " + Sizes.count(StateLayout.SIZE) + " bytes");
        }
        return new StateParser(bytes()).tracking();
    }

    private StateBytes bytes() {
        return new StateBytes(copy);
    }

    /** This and the methods below answer as of the last {@link #read}. */
    public synchronized List<Tick> timeline() {
        return new StateParser(bytes()).timeline();
    }

    public synchronized TrackedHeap heap() {
        return HeapParser.parse(bytes());
    }

    /** The file in which the tracker keeps a copy, as its process knows that. */
    public Optional<String> keptIn() {
        return Optional.of(bytes().text(StateLayout.FILE, StateLayout.FILE_SIZE))
                .filter(path -> !path.isEmpty());
    }

    public synchronized Optional<LastMoments> lastMoments() {
        return LastMoments.of(bytes());
    }

    public Optional<SavedMappings> mappings() {
        return SavedMappings.of(bytes());
    }

    /** What is missing from a short file, if it is one. */
    public Optional<String> damage() {
        String missing = length < StateLayout.PENDING.end()
                ? "the stacks, the timeline, and up to 48 KiB for each thread and owner are"
                : length < StateLayout.TICKS.end()
                        ? "the timeline, the frames' names and perhaps stacks are"
                        : "some frames' names may be";
        return length == copy.length
                ? Optional.empty()
                : Optional.of("The file is cut short, at " + Sizes.count(length) + " of " + Sizes.count(copy.length)
                        + " bytes: " + missing + " missing.");
    }

    /** The bytes to keep. A copy of a state that is still being written must not pass for one left by a kill. */
    public synchronized byte[] saved(boolean stillRunning) {
        byte[] saved = copy.clone();
        if (stillRunning) {
            saved[StateLayout.STATUS] = 2;
        }
        return saved;
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
