package dev.tidemark.bench;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;

/** What {@code report} costs on large files: the cores of a quiet JVM, against the look at its twin that still runs, and 100 MB of NMT text. */
public final class FilesBench {
    private static final int DEFAULT_ROUNDS = 5;
    private static final int SITES = 270_000;

    private FilesBench() {}

    public static void main(String[] arguments) throws IOException {
        int rounds = arguments.length == 0 ? DEFAULT_ROUNDS : Integer.parseInt(arguments[0]);
        Path folder = Files.createTempDirectory(Checkout.ROOT.resolve("bench/target"), "files");
        try (Child dumped = quiet(folder);
                Child twin = quiet(folder)) {
            long live = Look.at(dumped).number("/rss");
            Run.of(List.of("gcore", "-o", folder.resolve("g").toString(), String.valueOf(twin.pid())), Map.of())
                    .succeeded();
            Path byDebugger = folder.resolve("g." + twin.pid());
            dumped.signal("ABRT");
            dumped.status();
            Path byKernel = folder.resolve(Files.exists(folder.resolve("core")) ? "core" : "core." + dumped.pid());
            Path nmt = detail(folder.resolve("nmt.txt"));
            List<TimedCommand> cases = List.of(
                    new TimedCommand("the running JVM", Checkout.LAUNCHER, "memory", twin.pid()),
                    new TimedCommand("the kernel's core", Checkout.LAUNCHER, "report", byKernel),
                    new TimedCommand("gcore's", Checkout.LAUNCHER, "report", byDebugger),
                    new TimedCommand(
                            Files.size(nmt) / 1_000_000 + " MB of NMT detail", Checkout.LAUNCHER, "report", nmt));
            for (int round = 0; round < rounds; round++) {
                cases.forEach(TimedCommand::measure);
            }
            cases.forEach(each -> System.out.printf(
                    Locale.ROOT,
                    "%-24s %6.0f ms %5.0f MiB%n",
                    each.name(),
                    MemoryBench.median(each.millis()),
                    MemoryBench.median(each.kibibytes()) / KIB));
            System.out.printf(
                    "RSS: %d MiB live, %d by the kernel's core, %d by gcore's%n",
                    live / MIB,
                    Look.by("report", byKernel).number("/rss") / MIB,
                    Look.by("report", byDebugger).number("/rss") / MIB);
        } finally {
            Run.of(List.of("rm", "-r", folder.toString()), Map.of());
        }
    }

    /** The kernel has to write cores into the working folder. */
    private static Child quiet(Path folder) {
        List<String> command = new ArrayList<>(
                List.of("sh", "-c", "cd \"$0\" && ulimit -c unlimited && exec \"$@\"", folder.toString()));
        command.addAll(Child.command(Jdk.current(), "-Xmx600m", "-XX:CompressedClassSpaceSize=64m"));
        Child child = Child.start(command, Map.of("MALLOC_ARENA_MAX", "2"));
        child.step("heap", 400);
        child.step("direct", 200, "kept");
        child.step("hold", 20_000, 20_000);
        return child;
    }

    private static Path detail(Path file) throws IOException {
        Random random = new Random(1);
        try (PrintWriter out = new PrintWriter(file.toFile(), UTF_8)) {
            out.print(
                    "Native Memory Tracking:\n\nTotal: reserved=900000KB, committed=900000KB\n-                  Internal (reserved=900000KB, committed=900000KB)\n\nDetails:\n\n");
            for (int site = 0; site < SITES; site++) {
                for (int frame = 0; frame < 4; frame++) {
                    out.printf(
                            "[0x%016x] Class%d::method%d(unsigned long, MEMFLAGS, bool)+0x%x%n",
                            0x7f00_0000_0000L + random.nextInt(1 << 24),
                            random.nextInt(5_000),
                            random.nextInt(100),
                            random.nextInt(4_096));
                }
                out.printf(
                        "%29s(malloc=%dKB type=Internal #%d)%n%n", "", 1 + random.nextInt(5), 1 + random.nextInt(99));
            }
        }
        return file;
    }
}
