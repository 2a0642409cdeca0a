package dev.tidemark.subjects;

import static dev.tidemark.subjects.Subject.KIB;
import static dev.tidemark.subjects.Subject.MIB;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Heap, threads, direct buffers and mapped files. */
final class JavaSteps {
    private static volatile @Nullable Object sink;

    private JavaSteps() {}

    static void addTo(Map<String, Subject.Step> steps) {
        steps.put("ping", words -> 1);
        steps.put("gc", words -> collect());
        steps.put("heap", words -> heap(words.number(0)));
        steps.put("garbage", words -> garbage(words.number(0)));
        steps.put("stacks", words -> stacks(words.number(0), words.number(1)));
        steps.put("thread", words -> park(words.text(0).replace("\\e", "\033"), () -> {}));
        steps.put("executors", words -> executors(words.number(0), words.has("kept")));
        steps.put("direct", words -> direct(words.number(0), words.has("kept")));
        steps.put("small-buffers", words -> smallBuffers(words.number(0), words.number(1)));
        steps.put("direct-varied", words -> droppedBuffers(words.number(0)));
        steps.put("retained-buffers", words -> retainedBuffers(words.number(0)));
        steps.put("nio", words -> nio(Paths.get(words.text(0)), words.number(1), words.number(2)));
        steps.put("map", words -> map(Paths.get(words.text(0)), words.number(1)));
        steps.put("map-deleted", words -> mapDeleted(Paths.get(words.text(0)), words.number(1), words.has("kept")));
        steps.put("descriptors", JavaSteps::descriptors);
        steps.put("pipes", words -> fillPipes(words.number(0)));
        steps.put("exit-in", words -> exitIn(words.number(0)));
    }

    static long collect() throws InterruptedException {
        System.gc();
        // Cleaners run afterwards, on another thread.
        Thread.sleep(300);
        return 0;
    }

    /** Arrays too large for any collector to copy, which would leave more resident than was planted. */
    private static long heap(int mebibytes) {
        for (int i = 0; i < mebibytes / 8; i++) {
            byte[] array = new byte[8 * MIB - 64];
            Arrays.fill(array, (byte) 1);
            Subject.keep(array);
        }
        return 0;
    }

    private static long garbage(int mebibytes) {
        for (int i = 0; i < mebibytes * 64; i++) {
            sink = new byte[16 * KIB];
        }
        return sink == null ? 0 : 1;
    }

    /** Threads that each touch this much of their stack and then wait. */
    private static long stacks(int threads, int kibibytes) throws InterruptedException {
        for (int i = 0; i < threads; i++) {
            park("deep-" + i, () -> NativeSteps.touchStack(kibibytes * KIB));
        }
        return 0;
    }

    private static long park(String name, Runnable first) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(1);
        Runnable body = () -> {
            try {
                first.run();
            } catch (RuntimeException | Error failure) {
                // Whoever waits for this step would wait for ever.
                System.err.println("failed: " + failure);
                Runtime.getRuntime().halt(1);
            }
            started.countDown();
            while (true) {
                LockSupport.park();
            }
        };
        new Thread(null, body, name, 8L * MIB).start();
        started.await();
        return 0;
    }

    private static long executors(int requests, boolean kept) throws InterruptedException, ExecutionException {
        for (int i = 0; i < requests; i++) {
            ExecutorService executor = Executors.newFixedThreadPool(1);
            executor.submit(() -> garbage(0)).get();
            if (kept) {
                Subject.keep(executor);
            } else {
                executor.shutdown();
                executor.awaitTermination(1, TimeUnit.MINUTES);
            }
        }
        return 0;
    }

    private static long direct(int mebibytes, boolean kept) {
        for (int i = 0; i < mebibytes; i++) {
            ByteBuffer buffer = ByteBuffer.allocateDirect(MIB);
            if (kept) {
                Subject.keep(buffer);
            }
        }
        return 0;
    }

    private static long smallBuffers(int count, int size) {
        for (int i = 0; i < count; i++) {
            Subject.keep(ByteBuffer.allocateDirect(size));
        }
        return 0;
    }

    private static long droppedBuffers(int mebibytes) {
        Random random = new Random(1);
        for (long left = (long) mebibytes * MIB; left > 0; ) {
            left -= ByteBuffer.allocateDirect(10_000 + random.nextInt(100_000)).capacity();
        }
        return 0;
    }

    /** Several threads each keep one buffer in a hundred, which pins the rest. */
    private static long retainedBuffers(int mebibytes) throws InterruptedException {
        int threads = 8;
        int size = 16 * KIB;
        List<ByteBuffer> dropped = Collections.synchronizedList(new ArrayList<>());
        for (int thread = 0; thread < threads; thread++) {
            park("worker-" + thread, () -> {
                for (int left = mebibytes * (MIB / size) / threads - 1; left >= 0; left--) {
                    ByteBuffer buffer = ByteBuffer.allocateDirect(size);
                    if (left % 100 == 0) {
                        Subject.keep(buffer);
                    } else {
                        dropped.add(buffer);
                    }
                }
            });
        }
        dropped.clear();
        return collect();
    }

    /** Pool threads that each write one large heap buffer to a channel. */
    private static long nio(Path file, int threads, int mebibytes)
            throws IOException, InterruptedException, ExecutionException {
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        Subject.keep(pool);
        byte[] data = new byte[mebibytes * MIB];
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            for (int i = 0; i < threads; i++) {
                pool.submit(() -> channel.write(ByteBuffer.wrap(data), 0)).get();
            }
        }
        return 0;
    }

    private static long map(Path file, int mebibytes) throws IOException {
        Subject.keep(mapped(file, mebibytes * MIB));
        return 0;
    }

    private static long mapDeleted(Path folder, int files, boolean kept) throws IOException, InterruptedException {
        for (int i = 0; i < files; i++) {
            Path file = Files.createTempFile(folder, "segment-", ".idx");
            MappedByteBuffer buffer = mapped(file, 4 * KIB);
            Files.delete(file);
            if (kept) {
                Subject.keep(buffer);
            }
        }
        return kept ? 0 : collect();
    }

    private static MappedByteBuffer mapped(Path file, int size) throws IOException {
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
            open.setLength(size);
            return open.getChannel().map(FileChannel.MapMode.READ_ONLY, 0, size).load();
        }
    }

    private static long descriptors(Subject.Words words) throws Exception {
        for (int i = 0; i < words.number(0); i++) {
            StreamSteps.dispose(new FileInputStream("/dev/null"), words);
        }
        return 0;
    }

    private static long exitIn(int millis) throws InterruptedException {
        new Thread(() -> {
                    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
                    Runtime.getRuntime().halt(0);
                })
                .start();
        return 0;
    }

    /** What waits in a pipe is the kernel's memory. */
    private static long fillPipes(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            Pipe pipe = Pipe.open();
            try (Pipe.SinkChannel sink = pipe.sink()) {
                sink.configureBlocking(false);
                sink.write(ByteBuffer.allocate(64 * Subject.KIB));
            }
            Subject.keep(pipe.source());
        }
        return count;
    }
}
