package dev.tidemark.bench;

import static dev.tidemark.harness.Kernel.KIB;
import static dev.tidemark.harness.Kernel.MIB;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What {@code tidemark memory} costs: against {@code jcmd VM.version} on a process of 1 GiB, and as the process grows.
 * All commands take turns, round after round, and the medians are compared.
 */
public final class MemoryBench {
    private static final int DEFAULT_ROUNDS = 11;

    private MemoryBench() {}

    public static void main(String[] arguments) throws IOException {
        int rounds = arguments.length == 0 ? DEFAULT_ROUNDS : Integer.parseInt(arguments[0]);
        Path installed = unpacked();
        try (Child idle = Child.start(Jdk.current(), "-Xmx600m");
                Child small = mixed(1);
                Child large = mixed(10);
                Child blocks = mixed(1);
                Child mappings = mixed(1)) {
            blocks.step("malloc", 10_000_000, 40);
            mappings.step("mappings", 60_000);
            TimedCommand jcmd =
                    new TimedCommand("jcmd VM.version", Jdk.current().tool("jcmd"), small.pid(), "VM.version");
            TimedCommand base = memory("1 GiB", small);
            List<TimedCommand> cases = List.of(
                    jcmd,
                    memory("an idle JVM", idle),
                    new TimedCommand("an idle JVM, from the tarball", installed, "memory", idle.pid()),
                    base,
                    memory("1 GiB, --no-read-memory", small, "--no-read-memory"),
                    memory("1 GiB, --json", small, "--json"),
                    memory("10 GiB", large),
                    memory("1 GiB and 10 million blocks", blocks),
                    memory("1 GiB and 60,000 mappings", mappings));
            for (int round = 0; round < rounds; round++) {
                cases.forEach(TimedCommand::measure);
            }
            System.out.printf(
                    "RSS of the subjects: %d and %d MiB; medians of %d rounds%n",
                    Kernel.rss(small.pid()) / MIB, Kernel.rss(large.pid()) / MIB, rounds);
            System.out.printf("%-30s %6s %8s %8s %8s %8s%n", "", "ms", "x jcmd", "x 1 GiB", "RSS MiB", "x 1 GiB");
            for (TimedCommand each : cases) {
                double millis = median(each.millis());
                double size = median(each.kibibytes());
                System.out.printf(
                        Locale.ROOT,
                        "%-30s %6.0f %8.2f %8.2f %8.0f %8.2f%n",
                        each.name(),
                        millis,
                        millis / median(jcmd.millis()),
                        millis / median(base.millis()),
                        size / KIB,
                        size / median(base.kibibytes()));
            }
        }
    }

    private static Path unpacked() throws IOException {
        Path folder = Files.createDirectories(Checkout.ROOT.resolve("bench/target/installed"));
        Run.of(
                        List.of(
                                "sh",
                                "-c",
                                "tar -xf \"$0\"/dist/target/tidemark-*[0-9].[0-9].tar.gz -C \"$1\" --strip-components=1",
                                Checkout.ROOT.toString(),
                                folder.toString()),
                        Map.of())
                .succeeded();
        return folder.resolve("bin/tidemark");
    }

    private static TimedCommand memory(String name, Child child, String... options) {
        return new TimedCommand(
                name,
                Stream.concat(Stream.of(Checkout.LAUNCHER, "memory", child.pid()), Stream.of(options))
                        .toArray());
    }

    /** For each GiB: 400 MiB of heap, 400 in blocks of 2,000 bytes, 100 freed, 50 in large blocks, and 100 threads. */
    private static Child mixed(int gibibytes) {
        Child child = Child.start(Jdk.current(), "-Xmx" + 600 * gibibytes + "m");
        child.step("heap", 400 * gibibytes);
        child.step("malloc", 210_000 * gibibytes, 2_000);
        child.step("malloc", 50 * gibibytes, MIB);
        child.step("stacks", 100 * gibibytes, 256);
        child.step("freed", 21_000 * gibibytes, 5_000, 100);
        return child;
    }

    static double median(List<? extends Number> values) {
        List<Double> sorted = values.stream().map(Number::doubleValue).sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }
}
