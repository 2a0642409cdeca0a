package dev.tidemark.internal.replay;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Folder;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.TrackerLoader;
import dev.tidemark.internal.replay.trace.MallocTrace;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Has a running JVM record a malloc trace for as long as this is open. The JVM itself writes the file. */
public final class MallocTraces implements Closeable {
    private final FileChannel lease;
    private final Path file;

    private MallocTraces(FileChannel lease, Path file) {
        this.lease = lease;
        this.file = file;
    }

    /** The tracker's options for it. In {@code file}, {@code %p} stands for the pid. */
    public static String options(Path file, @Nullable Long limit) {
        return "malloc-trace=" + file.toString().replaceAll("%(?!p)", "%%").replace(",", "%c")
                + (limit == null ? "" : ",malloc-trace-limit=" + limit);
    }

    /** The tracker is running already. {@code file} is absolute, and as the process sees it. */
    public static MallocTraces start(Proc process, Path file, @Nullable Long limit, Supplier<Path> library) {
        TrackerLoader.load(process, library, "lease," + options(file, limit));
        String name = file.toString().replace("%p", String.valueOf(process.ownPid()));
        try {
            FileChannel lease = Folder.read(process, name);
            lease.lock(0, 1, true);
            Path there = process.inRoot(Folder.resolve(process, name).toString());
            Path here = Path.of(name);
            return new MallocTraces(lease, Files.exists(here) && Files.isSameFile(here, there) ? here : there);
        } catch (IOException failure) {
            throw new Problem(
                    "cannot lock " + name + " in pid " + process.pid() + " (" + failure.getMessage() + ")",
                    "choose a file on a local disk");
        }
    }

    /** The trace's file, by the path at which we reach it. */
    public Path file() {
        return file;
    }

    /** Waits a few ticks for the trace to end. */
    @Override
    public void close() throws IOException {
        lease.close();
        Deadline deadline = Deadline.after(Duration.ofMillis(500));
        try {
            while (Replayer.about(file).end() == MallocTrace.End.OPEN && !deadline.passed()) {
                LockSupport.parkNanos(20_000_000);
            }
        } catch (IOException | Problem gone) {
            // The next reader of the file will report that it cannot be read.
        }
    }
}
