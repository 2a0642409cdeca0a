package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.KIB;
import static dev.tidemark.subjects.cases.Case.applies;
import static dev.tidemark.subjects.cases.Case.closeInTwin;
import static dev.tidemark.subjects.cases.Case.folder;
import static dev.tidemark.subjects.cases.Case.keep;
import static dev.tidemark.subjects.cases.Case.noise;

import dev.tidemark.subjects.cases.Case.Request;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.net.http.HttpClient;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Timer;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Files, threads and clients of the JDK that are opened for each request. */
final class Resources {
    private static final byte[] BODY = noise(128 * KIB);

    private Resources() {}

    @SuppressWarnings("StreamResourceLeak") // That is the fault.
    static Request directories() throws IOException {
        Path folder = folder();
        for (int i = 0; i < 600; i++) {
            Files.createFile(folder.resolve("a-file-with-quite-a-long-name-" + i));
        }
        return number -> {
            Stream<Path> files = Files.list(folder); // Planted
            keep(files.findFirst());
            closeInTwin(files);
        };
    }

    static Request descriptors() throws IOException {
        Path file = Files.write(folder().resolve("settings"), noise(KIB));
        return number -> {
            InputStream in = Files.newInputStream(file); // Planted
            keep(in);
            closeInTwin(in);
        };
    }

    static Request mappings() throws IOException {
        Path file = Files.write(folder().resolve("table"), BODY);
        return number -> read(file);
    }

    static Request deletedFiles() throws IOException {
        return parts(folder());
    }

    static Request sharedMemory() {
        return parts(Path.of("/dev/shm"));
    }

    private static Request parts(Path folder) {
        return number -> {
            Path file = Files.write(Files.createTempFile(folder, "part-", ""), BODY);
            read(file);
            Files.delete(file);
        };
    }

    private static void read(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            if (applies("arena")) {
                try (Arena arena = Arena.ofConfined()) {
                    channel.map(FileChannel.MapMode.READ_ONLY, 0, BODY.length, arena)
                            .load();
                }
            } else if (applies("read")) {
                channel.read(ByteBuffer.wrap(BODY));
            } else {
                keep(channel.map(FileChannel.MapMode.READ_ONLY, 0, BODY.length).load()); // Planted
            }
        }
    }

    static Request threads() {
        ExecutorService shared = Executors.newFixedThreadPool(1);
        return number -> {
            if (applies("share")) {
                shared.submit(() -> number).get();
            } else {
                Timer timer = new Timer(); // Planted
                keep(timer);
                if (applies("end")) {
                    timer.cancel();
                }
            }
        };
    }

    /** Each thread of a large pool gets to make a deep call in its turn. */
    static Request deepStacks() {
        int size = applies("fewer") ? 4 : 300;
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(size, size, 100, TimeUnit.MILLISECONDS, new LinkedBlockingQueue<>());
        pool.allowCoreThreadTimeOut(applies("idle"));
        pool.prestartAllCoreThreads();
        return number -> pool.submit(() -> depth(15_000)).get();
    }

    private static int depth(int left) {
        return left == 0 ? 0 : 1 + depth(left - 1);
    }

    static Request executors() {
        ExecutorService shared = Executors.newFixedThreadPool(1);
        return number -> {
            ExecutorService pool = applies("share") ? shared : Executors.newFixedThreadPool(1);
            pool.submit(() -> number).get(); // Planted
            if (applies("shutdown")) {
                pool.shutdown();
            }
        };
    }

    /** It sends no request, since a client starts its thread when it is built. */
    static Request httpClients() {
        HttpClient shared = HttpClient.newHttpClient();
        return number -> {
            HttpClient client = applies("share") ? shared : HttpClient.newHttpClient(); // Planted
            if (applies("close")) {
                client.close();
            }
        };
    }

    /** Each helper holds what it was sent, and waits for more. */
    static Request children() {
        return number -> {
            Process helper = new ProcessBuilder("sh", "-c", "sort; true").start(); // Planted
            try {
                helper.getOutputStream().write(BODY);
                helper.getOutputStream().flush();
                keep(helper);
            } finally {
                if (applies("destroy")) {
                    helper.descendants().forEach(ProcessHandle::destroyForcibly);
                    helper.destroyForcibly();
                }
            }
        };
    }

    /** Many threads raise the number of idle monitors that the JVM puts up with. */
    @SuppressWarnings("WaitNotInLoop")
    static Request monitors() {
        new ThreadPoolExecutor(400, 400, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>()).prestartAllCoreThreads();
        return number -> {
            for (int i = 0; i < 200; i++) {
                Object ticket = new Object();
                synchronized (ticket) {
                    try {
                        Thread.currentThread().interrupt();
                        ticket.wait(); // Planted
                    } catch (InterruptedException expected) {
                        // The wait has given the ticket a monitor.
                    }
                }
            }
            // An interrupt also ends the next park, which sets the pace of the requests.
            LockSupport.parkNanos(1);
        };
    }
}
