package dev.tidemark.bench;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Kernel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * What it costs a Netty server at full load that {@code leaks} follows its buffers. Two servers take turns, each with its own client. Both
 * are watched, and one has its buffers followed. They then swap, since two JVMs never compile quite alike.
 */
public final class BuffersBench {
    private static final double MOST_COST = 0.03;
    private static final int REQUESTS = 2_000;

    private BuffersBench() {}

    public static void main(String[] arguments) {
        int pairs = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 25;
        SubjectModules.build("webflux");
        double ratio;
        try (Child one = server();
                Child other = server()) {
            ratio = Math.sqrt(ratio(one, other, pairs) * ratio(other, one, pairs));
        }
        System.out.printf(Locale.ROOT, "With samples against without: %.3f%n", ratio);
        System.exit(ratio <= 1 + MOST_COST ? 0 : 1);
    }

    private static Child server() {
        Child server = Child.start(
                SubjectModules.command(
                        25, List.of("-Xms512m", "-Xmx512m", "-XX:+UseG1GC"), "webflux", "WebFluxSubject"),
                Map.of());
        server.step("requests", 30 * REQUESTS);
        return server;
    }

    private static double ratio(Child followed, Child plain, int pairs) {
        List<Long> with = new ArrayList<>();
        List<Long> without = new ArrayList<>();
        try (Child first = watch(followed, "--buffer-samples");
                Child second = watch(plain, "--no-buffer-samples")) {
            for (int i = 0; i < pairs; i++) {
                with.add(nanosOfARequest(followed));
                without.add(nanosOfARequest(plain));
            }
            List.of(first, second).forEach(Child::kill);
        }
        System.out.printf(
                Locale.ROOT,
                "%.0f ns of CPU a request with samples, and %.0f without%n",
                MemoryBench.median(with),
                MemoryBench.median(without));
        return MemoryBench.median(with) / MemoryBench.median(without);
    }

    /** Changing a class discards compiled code, so the first requests of a watch are left out. */
    private static Child watch(Child server, String option) {
        Child watch = Child.launch(
                List.of(Checkout.LAUNCHER.toString(), "leaks", server.pid() + "", "--for", "1h", option), Map.of());
        watch.await("Watching");
        server.step("requests", 25 * REQUESTS);
        return watch;
    }

    private static long nanosOfARequest(Child server) {
        Duration before = Kernel.cpu(server.pid(), "reactor-http.*");
        server.step("requests", REQUESTS);
        return Kernel.cpu(server.pid(), "reactor-http.*").minus(before).toNanos() / REQUESTS;
    }
}
