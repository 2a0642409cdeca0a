package dev.tidemark.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Tomcat with RocksDB in a JVM of its own, and clients here that load it over loopback. */
final class Service implements AutoCloseable {
    private static final byte[] REQUEST =
            "GET /stock HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\n\r\n".getBytes(UTF_8);
    private static final int PATIENCE_MILLIS = 30_000;

    final Child child;
    final Path folder;
    private final int port;
    private final LongAdder served = new LongAdder();
    private final List<String> failures = new CopyOnWriteArrayList<>();
    private final List<Thread> clients = new ArrayList<>();
    private volatile boolean stopped;

    Service(Jdk jdk, Path folder, List<String> flags) throws IOException {
        this.folder = Files.createDirectories(folder);
        List<String> all = new ArrayList<>(List.of(
                "-Xms128m",
                "-Xmx128m",
                "-XX:+AlwaysPreTouch",
                "-XX:ErrorFile=" + folder.resolve("crash.log"),
                "-Djava.io.tmpdir=" + folder));
        all.addAll(flags);
        child = Child.withLibraries(jdk, all.toArray(String[]::new));
        port = (int) child.step("tomcat", folder, "rocksdb");
    }

    /** An empty folder for one proof. */
    static Path freshFolder(String name) throws IOException {
        Path folder = Checkout.ROOT.resolve("bench/target").resolve(name);
        Run.of(List.of("rm", "-rf", folder.toString()), Map.of()).succeeded();
        return Files.createDirectories(folder);
    }

    /** All that can be left on: NMT, the tracker with its state and, from JDK 17, tracing of each request. */
    static List<String> everything(Jdk jdk, Path folder, String trackerOptions, String traceOptions) {
        List<String> flags = new ArrayList<>(List.of(
                "-XX:NativeMemoryTracking=summary",
                "-agentpath:" + Checkout.TRACKER + "=" + trackerOptions + "state=" + folder.resolve("state")));
        if (jdk.version() >= 17) {
            flags.add("-javaagent:" + Checkout.AGENT + "=maximal=all,methods=*$Stock.doGet" + traceOptions);
        }
        return flags;
    }

    static Child tidemark(Object... arguments) {
        return Child.launch(
                Stream.concat(Stream.of(Checkout.LAUNCHER), Stream.of(arguments))
                        .map(String::valueOf)
                        .toList(),
                Map.of());
    }

    /** Each second, 20 classes are loaded and dropped, 20 threads start and end, a library is loaded and unloaded 4 times, and 210 pooled buffers are taken and released. */
    Service churn() throws IOException {
        Path library = Files.copy(Checkout.SUBJECTS.resolve("libplanted.so"), folder.resolve("libplugin.so"));
        child.step("every 50 briefly loaders 1 dropped linked");
        child.step("every 250 library", library);
        child.step("every 100 pooled");
        child.step("every 20000 gc");
        return this;
    }

    void load(int connections, Duration pause) {
        stopped = false;
        for (int i = 0; i < connections; i++) {
            clients.add(new Thread(() -> ask(pause)));
            clients.get(i).start();
        }
    }

    private void ask(Duration pause) {
        while (!stopped && failures.isEmpty()) {
            // Tomcat closes a connection after 100 requests.
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                socket.setSoTimeout(PATIENCE_MILLIS);
                for (int i = 0; i < 99 && !stopped; i++) {
                    request(socket);
                    served.increment();
                    LockSupport.parkNanos(pause.toNanos());
                }
            } catch (IOException failure) {
                failures.add(failure.toString());
            }
        }
    }

    private static void request(Socket socket) throws IOException {
        socket.getOutputStream().write(REQUEST);
        byte[] buffer = new byte[4096];
        StringBuilder answer = new StringBuilder();
        while (answer.indexOf("\r\n0\r\n\r\n", Math.max(0, answer.length() - 7)) < 0) {
            int count = socket.getInputStream().read(buffer);
            answer.append(new String(buffer, 0, Math.max(0, count), ISO_8859_1));
            if (count < 0 || (answer.length() > 12 && answer.indexOf("HTTP/1.1 200") != 0)) {
                throw new IOException("the answer is " + answer.substring(0, Math.min(40, answer.length())));
            }
        }
    }

    void rest() throws InterruptedException {
        stopped = true;
        for (Thread client : clients) {
            client.join();
        }
        clients.clear();
    }

    long served() {
        return served.sum();
    }

    /** Walks for holders, and fails on a leak. The collector may leave a busy JVM's walk without an answer, which is no failure. */
    void walk() {
        Run run = Run.tidemark("holders", child.pid(), "--json");
        if (!run.err().contains("kept moving objects")
                && Look.of(run).verdicts().contains("leak")) {
            throw new IllegalStateException("in " + folder + ", a walk found a leak: " + run.out());
        }
    }

    /** Fails after a crash, a hang or a failed request. */
    void requireHealth() {
        String said = child.otherOutput();
        if (!failures.isEmpty() || Files.exists(folder.resolve("crash.log")) || said.contains("after a failure")) {
            throw new IllegalStateException("in " + folder + ": " + failures + "\n" + said);
        }
    }

    @Override
    public void close() {
        stopped = true;
        child.close();
    }
}
