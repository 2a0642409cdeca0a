package dev.tidemark.bench;

import static dev.tidemark.harness.Kernel.MIB;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Look;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The share of RSS that has no owner in healthy programs that nobody here wrote, without the tracker. None may get a leak or a suspect. */
public final class OwnersBench {
    private static final double MOST_WITHOUT_OWNER = 0.10;
    private static final String JEMALLOC = "libjemalloc.so.2";

    private final Path folder;
    private boolean held = true;

    private OwnersBench(Path folder) {
        this.folder = folder;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        SubjectModules.build("cases", "kafka", "webflux");
        OwnersBench bench = new OwnersBench(Files.createTempDirectory("owners"));
        System.out.println(
                "| Program | RSS, MiB | Unattributed, % | No owner in a look, % | With holders, % | Leaks and suspects |\n|---|---|---|---|---|---|");
        try {
            bench.kafkaStreams("glibc", Map.of());
            bench.kafkaStreams("jemalloc", Map.of("LD_PRELOAD", JEMALLOC));
            bench.webFlux();
            bench.aCase("DuckDB", 17, "Stores.duckdbQueries", "2", "");
            bench.aCase("Lucene", 21, "Lucene.searchers", "20", "release");
        } finally {
            HoldersBench.delete(bench.folder);
        }
        System.exit(bench.held ? 0 : 1);
    }

    private Child start(int jdk, String module, String main, Map<String, String> environment, String... arguments) {
        List<String> command = SubjectModules.command(
                jdk, List.of("-Xmx256m", "-XX:+UseG1GC", "-Djava.io.tmpdir=" + folder), module, main);
        command.addAll(List.of(arguments));
        return Child.start(command, environment);
    }

    private void kafkaStreams(String allocator, Map<String, String> environment) throws InterruptedException {
        try (Child broker = start(17, "kafka", "KafkaSubject", Map.of());
                Child streams = start(17, "kafka", "KafkaSubject", environment)) {
            long port = broker.step("broker", folder.resolve("broker-" + allocator));
            broker.step("messages", 1_000);
            streams.step("streams", port, folder.resolve("state-" + allocator));
            broker.step("messages", 300_000);
            Thread.sleep(15_000);
            broker.step("every 20 messages 20");
            judge("Kafka Streams with RocksDB, on " + allocator, streams);
        }
    }

    private void webFlux() {
        try (Child service = start(25, "webflux", "WebFluxSubject", Map.of())) {
            service.step("requests", 30_000);
            service.step("every 100 requests 32");
            judge("Spring WebFlux", service);
        }
    }

    private void aCase(String name, int jdk, String... arguments) throws InterruptedException {
        try (Child child = start(jdk, "cases", "Case", Map.of(), arguments)) {
            Thread.sleep(10_000);
            judge(name, child);
        }
    }

    private void judge(String name, Child child) {
        Look look = Look.at(child);
        Look walk = Look.by("holders", child.pid());
        List<String> alarms = Stream.of(look, walk)
                .flatMap(each -> each.list("/findings").stream())
                .filter(finding -> Set.of("leak", "suspect").contains(finding.text("/verdict")))
                .map(finding -> finding.text("/summary"))
                .distinct()
                .toList();
        double share = walk.json().requiredAt("/noOwner/share").asDouble();
        held &= share <= MOST_WITHOUT_OWNER && alarms.isEmpty();
        System.out.printf(
                Locale.ROOT,
                "| %s | %d | %.1f | %.1f | %.1f | %s |%n",
                name,
                look.number("/rss") / MIB,
                100.0 * look.resident("unattributed") / look.number("/rss"),
                100 * look.json().requiredAt("/noOwner/share").asDouble(),
                100 * share,
                alarms.isEmpty() ? "none" : alarms);
    }
}
