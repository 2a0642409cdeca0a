package dev.tidemark.bench;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Kernel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What it costs a Netty server at full load that {@code leaks} follows its buffers. The client is in the same JVM. */
public final class BuffersBench {
    private static final double MOST_COST = 0.03;
    private static final int REQUESTS = 30_000;

    private BuffersBench() {}

    public static void main(String[] arguments) {
        int pairs = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 9;
        SubjectModules.build("webflux");
        List<Double> without = new ArrayList<>();
        List<Double> with = new ArrayList<>();
        try (Child server = Child.start(
                SubjectModules.command(
                        25, List.of("-Xms512m", "-Xmx512m", "-XX:+UseG1GC"), "webflux", "WebFluxSubject"),
                Map.of())) {
            for (int i = 0; i < 8; i++) {
                server.step("requests", REQUESTS);
            }
            for (int i = 0; i < pairs; i++) {
                without.add(microsOfARequest(server, "--no-buffer-samples"));
                with.add(microsOfARequest(server, "--buffer-samples"));
                System.out.printf(
                        Locale.ROOT, "%.1f and %.1f microseconds of CPU a request%n", without.get(i), with.get(i));
            }
        }
        double ratio = MemoryBench.median(with) / MemoryBench.median(without);
        System.out.printf(Locale.ROOT, "With samples against without: %.3f%n", ratio);
        System.exit(ratio <= 1 + MOST_COST ? 0 : 1);
    }

    /** Changing a class discards compiled code, so the first requests of a watch are left out. */
    private static double microsOfARequest(Child server, String option) {
        try (Child watch = Child.launch(
                List.of(Checkout.LAUNCHER.toString(), "leaks", server.pid() + "", "--for", "10m", option), Map.of())) {
            watch.await("Watching");
            server.step("requests", 3 * REQUESTS);
            Duration before = Kernel.cpu(server.pid(), "reactor-http.*");
            server.step("requests", 2 * REQUESTS);
            Duration used = Kernel.cpu(server.pid(), "reactor-http.*").minus(before);
            watch.signal("INT");
            watch.status();
            return used.toNanos() / 1_000.0 / (2 * REQUESTS);
        }
    }
}
