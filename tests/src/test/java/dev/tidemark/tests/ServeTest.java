package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code serve}, scraped by a real Prometheus server. */
class ServeTest {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    @TempDir
    Path folder;

    private static String prometheus(String tool) {
        Optional<Path> found = Stream.of(
                        "/usr/bin", System.getProperty("user.home") + "/.cache/tidemark/prometheus/usr/bin")
                .map(bin -> Path.of(bin, tool))
                .filter(Files::exists)
                .findFirst();
        Tools.require(found.isPresent(), "Prometheus, with promtool");
        return found.orElseThrow().toString();
    }

    private static String get(String url) {
        return HTTP.sendAsync(
                        HttpRequest.newBuilder(URI.create(url))
                                .timeout(Duration.ofSeconds(30))
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .thenApply(HttpResponse::body)
                .exceptionally(notYet -> "")
                .join();
    }

    private static List<Double> query(String server, String expression) {
        String body = get(server + "/api/v1/query?query=" + URLEncoder.encode(expression, UTF_8));
        return !body.startsWith("{")
                ? List.of()
                : Look.of(new Run(0, body, "", Duration.ZERO)).list("/data/result").stream()
                        .map(each -> Double.valueOf(each.text("/value/1")))
                        .toList();
    }

    /** Under a name that no other JVM here has. */
    private Child start(String name, String... flags) {
        Path jar = folder.resolve(name + ".jar");
        Run.of(
                        List.of(
                                Jdk.current().tool("jar").toString(),
                                "cfe",
                                jar.toString(),
                                "dev.tidemark.subjects.Subject",
                                "-C",
                                Checkout.SUBJECTS + "/classes",
                                "."),
                        Map.of())
                .succeeded();
        List<String> command =
                new ArrayList<>(Child.command(Jdk.current(), flags).subList(0, 2 + flags.length));
        command.addAll(List.of("-jar", jar.toString()));
        return Child.start(command, Map.of());
    }

    @Test
    void prometheusGetsJvmsAsTheyComeHangAndGo() throws IOException {
        String program = prometheus("prometheus");
        String fleet = "fleet" + ProcessHandle.current().pid();
        try (Child first = start(
                fleet + "-a", "-Xmx64m", "-XX:NativeMemoryTracking=summary", Tools.tracking(folder.resolve("state")))) {
            first.step("malloc", 500, 100_000);
            first.step("direct", 20, "kept");
            try (Child serve = Child.launch(
                    List.of(Checkout.LAUNCHER.toString(), "serve", fleet, "--port", "0", "--every", "300ms"),
                    Map.of())) {
                String url = serve.await("Serving ").substring("Serving ".length());
                assertThat(url).startsWith("http://127.0.0.1:");
                Path config = Files.writeString(folder.resolve("prometheus.yml"), """
                    rule_files: [%s]
                    scrape_configs:
                      - {job_name: t, scrape_interval: 500ms, scrape_timeout: 500ms, static_configs: [{targets: ["%s"]}]}
                    """.formatted(
                                Checkout.ROOT.resolve("deploy/alerts.yml"),
                                URI.create(url).getAuthority()));
                int port;
                try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                    port = free.getLocalPort();
                }
                String server = "http://127.0.0.1:" + port;
                try (Child prometheus = Child.launch(
                        List.of(
                                program,
                                "--config.file=" + config,
                                "--storage.tsdb.path=" + folder.resolve("data"),
                                "--web.listen-address=127.0.0.1:" + port),
                        Map.of())) {
                    long burner = first.step("burn", URLEncoder.encode("a\"b\\\n-7", UTF_8), 1_000);
                    Tools.await(
                            "the ledger is scraped",
                            () -> !query(server, "tidemark_ledger_resident_bytes")
                                    .isEmpty());
                    assertThat(query(server, "tidemark_ledger_resident_bytes{kind='malloc-in-use'}")
                                    .get(0))
                            .isGreaterThan(67.0 * MIB);
                    assertThat(query(server, "tidemark_owner_live_bytes{owner='libplanted.so'}"))
                            .containsExactly(500 * 100_008.0);
                    Tools.await(
                            "NMT is scraped",
                            () -> !query(server, "jvm_native_memory_committed_bytes{pool='Other'}")
                                    .isEmpty());
                    assertThat(query(
                                            server,
                                            "tidemark_native_memory_peak_committed_bytes{pool='Other',basis='measured'}")
                                    .get(0))
                            .isCloseTo(20.0 * MIB, withinPercentage(2));
                    assertThat(query(server, "tidemark_rss_bytes").get(0))
                            .isCloseTo((double) Kernel.rss(first.pid()), withinPercentage(10));
                    Tools.await("it has burnt", () -> first.step("bean-cpu", burner) >= 1_000_000_000);
                    first.step("burn", "later-1", 600);
                    Tools.await(
                            "CPU is counted",
                            () -> query(server, "sum(tidemark_thread_cpu_seconds_total{pattern='later-*'})").stream()
                                    .anyMatch(sum -> sum > 0.55 && sum < 0.7));

                    assertTheDashboardHasData(server);
                    try (Child second = start(fleet + "-\"b", "-Xmx64m")) {
                        first.signal("STOP");
                        Tools.await(
                                "NMT is old",
                                () -> !query(server, "tidemark_native_memory_age_seconds > 2")
                                        .isEmpty());
                        Tools.await(
                                "the second is seen",
                                () -> !query(server, "tidemark_ledger_age_seconds{pid='" + second.pid() + "'}")
                                        .isEmpty());
                        Path text = Files.writeString(folder.resolve("metrics"), get(url));
                        Run.of(
                                        List.of(
                                                "sh",
                                                "-c",
                                                "\"$0\" check metrics <\"$1\"",
                                                prometheus("promtool"),
                                                text.toString()),
                                        Map.of())
                                .succeeded();
                        assertThat(Files.readString(Checkout.ROOT.resolve("docs/serve.md")))
                                .contains(Files.readAllLines(text).stream()
                                        .filter(line -> line.startsWith("# TYPE"))
                                        .map(line -> "`" + line.split(" ")[2] + "`")
                                        .toList());
                        first.kill();
                        Tools.await(
                                "the first has gone",
                                () -> query(server, "tidemark_jvms").equals(List.of(1.0)));
                    }
                    Tools.assertRefused(
                            Run.tidemark(
                                    "serve", fleet, "--port", URI.create(url).getPort()),
                            1,
                            "--port");
                    prometheus.kill();
                }
                serve.signal("TERM");
                assertThat(serve.status()).isZero();
            }
        }
    }

    /** The JVM has no container, and need not have a finding or a collection of its whole heap. */
    private static void assertTheDashboardHasData(String server) throws IOException {
        List<String> queries = new ObjectMapper()
                .readTree(Checkout.ROOT.resolve("deploy/dashboard.json").toFile())
                .findValuesAsText("expr");
        assertThat(queries).hasSizeGreaterThan(10);
        assertThat(Files.readString(Checkout.ROOT.resolve("docs/serve.md")))
                .contains(Pattern.compile("tidemark_\\w+")
                        .matcher(String.join(" ", queries))
                        .results()
                        .map(name -> "`" + name.group() + "`")
                        .toList());
        for (String written : queries) {
            String filled = written.replace("$__rate_interval", "1m").replaceAll("\\$(instance|main|pid)", ".+");
            String asked =
                    written.matches(".*(container|finding|survived).*") ? "(" + filled + ") or vector(0)" : filled;
            Tools.await(asked, () -> !query(server, asked).isEmpty());
        }
    }

    @Test
    void listensWhereItIsTold() {
        try (Child child = Child.start(Jdk.current());
                Child serve = Child.launch(
                        List.of(
                                Checkout.LAUNCHER.toString(),
                                "serve",
                                String.valueOf(child.pid()),
                                "--host",
                                "127.0.0.2",
                                "--port",
                                "0"),
                        Map.of())) {
            String url = serve.await("Serving ").substring("Serving ".length());
            assertThat(url).startsWith("http://127.0.0.2:");
            Tools.await("it has the JVM", () -> get(url).contains("pid=\"" + child.pid() + "\""));
        }
    }

    @Test
    void theAlertsFireWhenTheyShould() {
        Run.of(
                        List.of(
                                prometheus("promtool"),
                                "test",
                                "rules",
                                Checkout.ROOT.resolve("deploy/alerts-test.yml").toString()),
                        Map.of())
                .succeeded();
    }
}
