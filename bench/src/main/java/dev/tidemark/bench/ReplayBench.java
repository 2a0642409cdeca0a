package dev.tidemark.bench;

import static dev.tidemark.harness.Kernel.KIB;
import static dev.tidemark.harness.Kernel.MIB;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What recording a malloc trace costs, and how fast and in how much memory one is replayed. */
public final class ReplayBench {
    private static final int DEFAULT_ROUNDS = 9;

    /** {@link Storm} runs its job this often, and each of its operations is a malloc and a free. */
    private static final int CALLS_PER_OPERATION = 18;

    private ReplayBench() {}

    public static void main(String[] arguments) throws IOException {
        int rounds = arguments.length == 0 ? DEFAULT_ROUNDS : Integer.parseInt(arguments[0]);
        Path trace = Files.createDirectories(Checkout.ROOT.resolve("bench/target/replay"))
                .resolve("storm.mt");
        String option = "-agentpath:" + Checkout.TRACKER + "=malloc-trace=" + trace;
        for (String job : List.of("jni 1 1000000", "jni 2 1000000")) {
            List<Double> bare = new ArrayList<>();
            List<Double> traced = new ArrayList<>();
            for (int round = 0; round < rounds; round++) {
                Files.deleteIfExists(trace);
                bare.add(TrackerBench.nanos(job, "-Dbare"));
                traced.add(TrackerBench.nanos(job, option));
            }
            System.out.printf(
                    Locale.ROOT,
                    "%s: %.0f ns bare, %.2f times that recorded%n",
                    job,
                    MemoryBench.median(bare),
                    MemoryBench.median(traced) / MemoryBench.median(bare));
        }
        String shorter = "jni 1 200000";
        double peer = TrackerBench.nanos(
                List.of("heaptrack", "-o", trace.resolveSibling("heaptrack").toString()), shorter, "-Dbare");
        System.out.printf(
                Locale.ROOT,
                "heaptrack: %.1f times bare, in one pair of runs%n",
                peer / TrackerBench.nanos(shorter, "-Dbare"));
        System.out.println(
                "operations  bytes each  million/s: player  whole command  RSS of the command, MiB  of the player");
        for (long calls : List.of(1_000_000L, 10_000_000L, 100_000_000L)) {
            Files.deleteIfExists(trace);
            TrackerBench.nanos("jni 1 " + calls / CALLS_PER_OPERATION, option);
            replay(trace);
        }
        Files.delete(trace);
    }

    private static void replay(Path trace) {
        Run run = Run.of(
                List.of(
                        "/usr/bin/time",
                        "-f",
                        "%M",
                        Checkout.LAUNCHER.toString(),
                        "replay",
                        trace.toString(),
                        "--only",
                        "glibc",
                        "--settle",
                        "0",
                        "--repeats",
                        "1",
                        "--json"),
                Map.of());
        Look look = Look.of(run);
        double samples = (double) look.number("/recorded/samples");
        System.out.printf(
                Locale.ROOT,
                "%,10.0f %11.1f %18.1f %14.1f %24d %14d%n",
                samples,
                (double) look.number("/recorded/fileBytes") / samples,
                1000 * samples / (double) look.number("/allocators/0/wallNanos"),
                1000 * samples / (double) run.time().toNanos(),
                Long.parseLong(run.err().replaceAll("(?s).*?(\\d+)\\s*$", "$1")) / KIB,
                look.number("/allocators/0/peakResident") / MIB);
    }
}
