package dev.tidemark.bench;

import static dev.tidemark.harness.Kernel.MIB;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Healthy Tomcat, RocksDB and Kafka, idle and under load, have under 1% of their malloc orphaned and get no leak. */
public final class OrphanProof {
    private static final int DEFAULT_WALKS = 5;
    private static final String[] FLAGS = {"-Xmx512m", "-XX:+UseG1GC"};

    private final int walks;
    private boolean held = true;

    private OrphanProof(int walks) {
        this.walks = walks;
    }

    public static void main(String[] arguments) throws IOException {
        OrphanProof proof = new OrphanProof(arguments.length == 0 ? DEFAULT_WALKS : Integer.parseInt(arguments[0]));
        String root = Checkout.ROOT.toString();
        Run.of(List.of("mvn", "-B", "-q", "-f", root, "-Pcases", "-pl", "subjects/kafka", "-am", "package"), Map.of())
                .succeeded();
        Path folder = Files.createTempDirectory("orphans");
        System.out.println(
                "| Program | Malloc, MiB | Most orphaned, % | Measured walks | Leaks |\n|---|---|---|---|---|");
        try {
            try (Child tomcat = Child.withLibraries(Jdk.current(), FLAGS)) {
                tomcat.step("tomcat", folder.resolve("tomcat"));
                tomcat.step("requests", 10_000);
                proof.judge("Tomcat", tomcat, "every 100 requests 50");
            }
            try (Child rocks = Child.withLibraries(Jdk.current(), FLAGS)) {
                rocks.step("rocksdb-fill", folder.resolve("written"), 100_000);
                rocks.step("rocksdb-read", folder.resolve("read"), 10_000);
                proof.judge("RocksDB", rocks, "every 20 rocksdb-read " + folder.resolve("read") + " 20");
            }
            try (Child kafka = kafka()) {
                kafka.step("broker", folder.resolve("kafka"));
                kafka.step("messages", 100_000);
                proof.judge("Kafka", kafka, "every 20 messages 200");
            }
        } finally {
            HoldersBench.delete(folder);
        }
        System.exit(proof.held ? 0 : 1);
    }

    private static Child kafka() {
        Path target = Checkout.ROOT.resolve("subjects/kafka/target");
        List<String> command =
                new ArrayList<>(List.of(Jdk.current().tool("java").toString()));
        command.addAll(List.of(FLAGS));
        command.addAll(
                List.of("-cp", target + "/classes:" + target + "/lib/*", "dev.tidemark.subjects.kafka.KafkaSubject"));
        return Child.start(command, Map.of());
    }

    private void judge(String name, Child child, String load) {
        judge(name + ", idle", child);
        child.step(load);
        judge(name + ", under load", child);
    }

    private void judge(String name, Child child) {
        long malloc = 0;
        double most = 0;
        int measured = 0;
        int leaks = 0;
        for (int i = 0; i < walks; i++) {
            Look walk = Look.by("holders", child.pid());
            malloc = walk.number("/native");
            long orphaned = walk.list("/holders").stream()
                    .filter(row -> row.text("/state").equals("orphaned"))
                    .mapToLong(row -> row.number("/native"))
                    .sum();
            most = Math.max(most, 100.0 * orphaned / malloc);
            measured += walk.text("/basis").equals("measured") ? 1 : 0;
            leaks += walk.verdicts().contains("leak")
                            || Look.at(child).verdicts().contains("leak")
                    ? 1
                    : 0;
        }
        leaks += Look.by("leaks", child.pid(), "--for", "10s").verdicts().contains("leak") ? 1 : 0;
        held &= most < 1 && leaks == 0 && measured > 0;
        System.out.printf(
                Locale.ROOT, "| %s | %d | %.2f | %d of %d | %d |%n", name, malloc / MIB, most, measured, walks, leaks);
    }
}
