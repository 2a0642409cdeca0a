package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.text.Metrics;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.fleet.Fleet;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Permits;
import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark serve}. */
@Command(
        name = "serve",
        description = "Export the ledger, NMT, owners, CPU and headroom of JVMs as Prometheus metrics.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark serve                       all JVMs, as they come and go",
            "  tidemark serve app.jar --port 9000   each that has this in its name",
            "  tidemark serve --host 0.0.0.0        for a Prometheus on another machine"
        })
public final class ServeCommand extends Subcommand implements Callable<Integer> {
    private static final Duration LOOK_BUDGET = Duration.ofMillis(500);

    @Parameters(paramLabel = "PID", description = "A pid, or a part of main class or jar names (default: all JVMs).")
    List<String> targets = new ArrayList<>();

    @Option(names = "--port", paramLabel = "N", description = "0 takes any that is free (default: 9731).")
    int port = 9731;

    @Option(names = "--host", paramLabel = "ADDRESS", description = "The address to listen on (default: 127.0.0.1).")
    String host = "127.0.0.1";

    @Option(
            names = "--every",
            paramLabel = "TIME",
            converter = Converters.TimeSpan.class,
            description = "How often to read the counters and NMT (default: 15s).")
    Duration interval = Duration.ofSeconds(15);

    @Option(names = "--json", description = "Print the address as one JSON object.")
    boolean json;

    @Option(names = "--no-attach", description = "Do not attach to any JVM, which leaves out NMT.")
    boolean noAttach;

    @Option(names = "--no-read-memory", description = "Do not read any process's memory.")
    boolean noReadMemory;

    @Override
    public Integer call() throws InterruptedException {
        if (port < 0 || port > 65_535) {
            throw usage("--port has to be from 0 to 65535");
        } else if (interval.toMillis() < 100 || interval.toMinutes() > 60) {
            throw usage("--every has to be from 100ms to 1h");
        }
        Permits permits = new Permits(
                new Options(!noReadMemory, !noAttach, LOOK_BUDGET, Environment.cgroup()), false, false, false);
        try (Interruption interruption = new Interruption();
                Fleet fleet = new Fleet(targets, permits, interval, this::note);
                HTTPServer server = listen(fleet)) {
            fleet.start();
            String url =
                    "http://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + server.getPort() + "/metrics";
            print(json ? Metrics.started(url) : Style.plain("Serving " + url) + "\n");
            interruption.signal().await();
            return interruption.finish(0);
        }
    }

    private HTTPServer listen(Fleet fleet) {
        PrometheusRegistry registry = new PrometheusRegistry();
        registry.register((MultiCollector) () -> Metrics.of(fleet.jvms()));
        try {
            return HTTPServer.builder()
                    .inetAddress(InetAddress.getByName(host))
                    .port(port)
                    .registry(registry)
                    .buildAndStart();
        } catch (IOException failure) {
            throw new Problem(
                    "cannot listen on " + host + ":" + port + ": " + failure.getMessage(),
                    "choose another --port or --host");
        }
    }
}
