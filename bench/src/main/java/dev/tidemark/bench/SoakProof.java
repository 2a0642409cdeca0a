package dev.tidemark.bench;

import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Leaves everything on for 20 minutes, under load and churn, and holds each of our figures to its budget. */
public final class SoakProof {
    private static final int DEFAULT_MINUTES = 20;

    private SoakProof() {}

    private record Figures(long tracker, long malloc, long descriptors, long threads, long recorder, long server) {
        static Figures of(Service service, Child recorder, Child server) {
            Look look = Look.at(service.child);
            long pid = service.child.pid();
            // RocksDB's own files and Tomcat's pool come and go.
            long threads = Kernel.threadNames(pid).stream()
                    .filter(name -> name.startsWith("tidemark"))
                    .count();
            return new Figures(
                    look.resident("tidemark"),
                    look.owner("libjvm.so").number("/live"),
                    Kernel.descriptors(pid),
                    threads,
                    Kernel.rss(recorder.pid()),
                    Kernel.rss(server.pid()));
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Duration time = Duration.ofMinutes(arguments.length == 0 ? DEFAULT_MINUTES : Integer.parseInt(arguments[0]));
        Path folder = Service.freshFolder("soak");
        EachJdk.prove(
                "Requests | The tracker | HotSpot's malloc | Descriptors | Our threads | `record` | `serve`",
                jdk -> soak(jdk, folder.resolve("jdk" + jdk.version()), time));
    }

    private static String soak(Jdk jdk, Path folder, Duration time) throws IOException, InterruptedException {
        Path mallocs = folder.resolve("app.mt");
        List<String> flags = Service.everything(
                jdk, folder, "heap=on,malloc-trace=" + mallocs + ",", ",output={" + folder.resolve("app.trc") + ",4m}");
        try (Service service = new Service(jdk, folder, flags).churn();
                Child leaks = Service.tidemark(
                        "leaks",
                        service.child.pid(),
                        "--for",
                        time.plusHours(1).toSeconds() + "s",
                        "--buffer-samples",
                        "--fail-on",
                        "leak");
                Child recorder = Service.tidemark(
                        "record", service.child.pid(), "-o", folder.resolve("app.jfr"), "--track", "--max-size", "8m");
                Child server = Service.tidemark("serve", service.child.pid(), "--port", 0, "--json")) {
            URL metrics = URI.create(server.await("{").replaceAll(".*\"(http[^\"]*)\".*", "$1"))
                    .toURL();
            service.load(4, Duration.ofMillis(100));

            watch(service, metrics, time.dividedBy(4));
            Figures early = Figures.of(service, recorder, server);
            watch(service, metrics, time.minus(time.dividedBy(4)));
            Figures late = Figures.of(service, recorder, server);
            if (!leaks.handle().isAlive()) {
                throw new IllegalStateException("the watch of " + jdk + " has ended early: " + leaks.lastOutput());
            }
            service.rest();
            service.requireHealth();
            service.child.kill();
            if (leaks.status() != 0) {
                throw new IllegalStateException(
                        "the watch of " + jdk + " failed, or sees a leak: " + leaks.lastOutput());
            }
            Look.by("report", folder.resolve("state"));
            Look.by("replay", mallocs, "--summary");
            if (recorder.status() != 0
                    || Look.by("report", folder.resolve("app.jfr")).verdicts().contains("leak")) {
                throw new IllegalStateException("the recording in " + folder + " failed, or sees a leak");
            }
            return String.join(
                    " | ",
                    String.format(Locale.ROOT, "%,d", service.served()),
                    EachJdk.growth("the tracker", early.tracker(), late.tracker(), 8 * MIB),
                    EachJdk.growth("HotSpot's malloc, with method ids,", early.malloc(), late.malloc(), 20 * MIB),
                    EachJdk.growth("descriptors", early.descriptors(), late.descriptors(), 10),
                    EachJdk.growth("threads", early.threads(), late.threads(), 0),
                    EachJdk.growth("record", early.recorder(), late.recorder(), 32 * MIB),
                    EachJdk.growth("serve", early.server(), late.server(), 32 * MIB));
        }
    }

    private static void watch(Service service, URL metrics, Duration time) throws IOException, InterruptedException {
        for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() - end < 0; ) {
            Thread.sleep(30_000);
            service.walk();
            service.requireHealth();
            try (InputStream in = metrics.openConnection(Proxy.NO_PROXY).getInputStream()) {
                if (!new String(in.readAllBytes(), UTF_8).contains("pid=\"" + service.child.pid() + "\"")) {
                    throw new IllegalStateException("serve has lost pid " + service.child.pid());
                }
            }
        }
    }
}
