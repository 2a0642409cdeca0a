package dev.tidemark.bench;

import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What {@code serve} costs for 30 JVMs that are scraped every 15 s. */
public final class ServeBench {
    private static final int JVMS = 30;
    private static final Duration SCRAPE = Duration.ofSeconds(15);
    private static final int WARM_UP_SCRAPES = 4;
    private static final int SCRAPES = 8;

    private ServeBench() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        List<Child> children = new ArrayList<>();
        List<String> command = new ArrayList<>(List.of(Checkout.LAUNCHER.toString(), "serve", "--port", "0"));
        try {
            for (int i = 0; i < JVMS; i++) {
                Child child = Child.start(Jdk.current(), "-Xmx256m", "-XX:NativeMemoryTracking=summary");
                children.add(child);
                child.step("heap", 96);
                child.step("malloc", 30_000, 2_000);
                child.step("pollers", 50, 10_000);
                command.add(String.valueOf(child.pid()));
            }
            try (Child serve = Child.launch(command, Map.of())) {
                measure(serve, URI.create(serve.await("Serving ").split(" ")[1]));
            }
        } finally {
            children.forEach(Child::close);
        }
    }

    private static void measure(Child serve, URI metrics) throws IOException, InterruptedException {
        Duration before = Duration.ZERO;
        String text = "";
        for (int i = 1; i <= WARM_UP_SCRAPES + SCRAPES; i++) {
            Thread.sleep(SCRAPE.toMillis());
            try (InputStream in = metrics.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
                text = new String(in.readAllBytes(), UTF_8);
            }
            before = i == WARM_UP_SCRAPES ? Kernel.cpu(String.valueOf(serve.pid())) : before;
        }
        DoubleSummaryStatistics ages = text.lines()
                .filter(line -> line.startsWith("tidemark_ledger_age_seconds"))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .summaryStatistics();
        System.out.printf(
                Locale.ROOT,
                "%.1f%% of a core, peak RSS %d MiB, %d series, %d ledgers of which the oldest is %.0f s old%n",
                100.0
                        * Kernel.cpu(String.valueOf(serve.pid())).minus(before).toMillis()
                        / (SCRAPES * SCRAPE.toMillis()),
                Kernel.kilobytes(serve.pid(), "status", "VmHWM:") / MIB,
                text.lines().filter(line -> !line.startsWith("#")).count(),
                ages.getCount(),
                ages.getMax());
    }
}
