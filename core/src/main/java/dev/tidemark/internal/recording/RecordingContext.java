package dev.tidemark.internal.recording;

import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.recording.jfr.RecordingWriter;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** What the samplers of one recording share: its file, its clock, and its end. */
final class RecordingContext implements Closeable {
    /** What is out of reach in a JVM's first moments soon is not. */
    private static final Duration STARTING = Duration.ofSeconds(3);

    private final long origin = System.nanoTime();
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final AtomicBoolean urgent = new AtomicBoolean();
    private final RecordingWriter writer;
    private final Consumer<String> notes;
    private final boolean young;

    RecordingContext(Proc process, Recorder.RecordingPlan plan, Consumer<String> notes) throws IOException {
        Instant start = Instant.now();
        this.notes = notes;
        young = ProcessHandle.of(process.pid())
                .flatMap(handle -> handle.parent())
                .filter(ProcessHandle.current()::equals)
                .isPresent();
        writer = new RecordingWriter(
                plan.file(),
                plan.maxSize(),
                new Identity(process.pid(), Jvms.name(process), process.started()),
                start,
                this::now);
    }

    RecordingWriter writer() {
        return writer;
    }

    /** Milliseconds since it began. */
    long now() {
        return (System.nanoTime() - origin) / 1_000_000;
    }

    /** The same for a moment that has just passed. It is counted back from now, since the machine's time can be reset. */
    long timeOf(Instant recent) {
        return now() - Math.max(0, Duration.between(recent, Instant.now()).toMillis());
    }

    /** Whether the process is one that we have only just started. */
    boolean young() {
        return young && now() < STARTING.toMillis();
    }

    void note(String text) {
        if (!young() && writer.note(text)) {
            notes.accept(text);
        }
    }

    /** Asks for the chunk to be written at the next tick, since the recorder may be killed along with the process. */
    void urge() {
        urgent.set(true);
    }

    boolean takeUrgency() {
        return urgent.getAndSet(false);
    }

    /** Waits, and returns whether the recording goes on. */
    boolean rest(long millis) {
        try {
            return !stopped.await(millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException interrupted) {
            return false;
        }
    }

    void stop() {
        stopped.countDown();
    }

    @Override
    public void close() throws IOException {
        writer.close();
    }
}
