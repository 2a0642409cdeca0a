package dev.tidemark.bench;

import static dev.tidemark.harness.Kernel.MIB;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What {@code record} costs in CPU and disk, and what a day's recording costs to report. */
public final class RecordBench {
    private static final int DEFAULT_ROUNDS = 3;
    private static final Duration WARM_UP = Duration.ofSeconds(60);
    private static final Duration WINDOW = Duration.ofMinutes(2);
    private static final int SIZE_AT = 8;
    private static final int START_AT = 32;

    private RecordBench() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int rounds = arguments.length == 0 ? DEFAULT_ROUNDS : Integer.parseInt(arguments[0]);
        Path folder = Files.createTempDirectory("record-bench");
        System.out.printf(
                "Over %d s, after %d s%n%-16s %12s %12s %10s %8s%n",
                WINDOW.toSeconds(), WARM_UP.toSeconds(), "", "record, %", "target, %", "MiB/h", "RSS MiB");
        byte[] chunks = new byte[0];
        for (List<String> options : List.of(List.<String>of(), List.of("--track"))) {
            chunks = record(folder.resolve("a.jfr"), options);
        }
        Path day = folder.resolve("day.jfr");
        repeat(chunks, day);
        report(day, folder.resolve("day.html"), rounds);
        for (String name : List.of("a.jfr", "day.jfr", "day.html", "")) {
            Files.delete(folder.resolve(name));
        }
    }

    /** The subject has NMT, 200 threads that each wake once a second, and a leak. Returns the chunks of the window. */
    private static byte[] record(Path file, List<String> options) throws IOException, InterruptedException {
        try (Child child = Child.start(Jdk.current(), "-Xmx512m", "-XX:NativeMemoryTracking=summary")) {
            child.step("heap", 200);
            child.step("malloc", 100_000, 2_000);
            child.step("pollers", 200, 1_000);
            child.step("every", 1_000, "deflaters", 1, "kept");
            List<String> command = new ArrayList<>(List.of(
                    Checkout.LAUNCHER.toString(),
                    "record",
                    String.valueOf(child.pid()),
                    "-o",
                    file.toString(),
                    "--force"));
            command.addAll(options);
            try (Child recorder = Child.launch(command, Map.of())) {
                Thread.sleep(WARM_UP.toMillis());
                String own = String.valueOf(recorder.pid());
                String target = String.valueOf(child.pid());
                Duration ownBefore = Kernel.cpu(own);
                Duration targetBefore = Kernel.cpu(target);
                int sizeBefore = (int) Files.size(file);
                Thread.sleep(WINDOW.toMillis());
                byte[] bytes = Files.readAllBytes(file);
                System.out.printf(
                        Locale.ROOT,
                        "%-16s %12.2f %12.2f %10.1f %8d%n",
                        "record " + String.join(" ", options),
                        100.0 * Kernel.cpu(own).minus(ownBefore).toMillis() / WINDOW.toMillis(),
                        100.0 * Kernel.cpu(target).minus(targetBefore).toMillis() / WINDOW.toMillis(),
                        (bytes.length - sizeBefore) * 3600.0 / WINDOW.toSeconds() / MIB,
                        Kernel.rss(recorder.pid()) / MIB);
                return Arrays.copyOfRange(bytes, sizeBefore, bytes.length);
            }
        }
    }

    /** The same chunks again and again, each time with a later start. */
    private static void repeat(byte[] chunks, Path day) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(chunks);
        try (OutputStream out = Files.newOutputStream(day)) {
            for (long i = Duration.ofDays(1).dividedBy(WINDOW); i > 0; i--) {
                out.write(chunks);
                for (int at = 0; at < chunks.length; at += (int) bytes.getLong(at + SIZE_AT)) {
                    bytes.putLong(at + START_AT, bytes.getLong(at + START_AT) + WINDOW.toNanos());
                }
            }
        }
    }

    private static void report(Path day, Path page, int rounds) throws IOException {
        List<Long> prints = new ArrayList<>();
        List<Long> reports = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            prints.add(Run.of(
                            List.of(
                                    "sh",
                                    "-c",
                                    "exec \"$0\" print \"$1\" >/dev/null",
                                    Jdk.current().tool("jfr").toString(),
                                    day.toString()),
                            Map.of())
                    .succeeded()
                    .time()
                    .toMillis());
            reports.add(Run.tidemark("report", day, "--html", page, "--force")
                    .succeeded()
                    .time()
                    .toMillis());
        }
        Run small = Run.of(
                List.of(
                        Jdk.current().tool("java").toString(),
                        "-Xmx64m",
                        "-jar",
                        Checkout.ROOT.resolve("cli/target/tidemark.jar").toString(),
                        "report",
                        day.toString(),
                        "--html",
                        page.toString(),
                        "--force"),
                Map.of());
        System.out.printf(
                Locale.ROOT,
                "A day of %d MiB: report %.0f ms, jfr print %.0f ms, ratio %.2f; a page of %.2f MiB%nWith -Xmx64m: exit %d, %s%n",
                Files.size(day) / MIB,
                MemoryBench.median(reports),
                MemoryBench.median(prints),
                MemoryBench.median(reports) / MemoryBench.median(prints),
                (double) Files.size(page) / MIB,
                small.status(),
                small.out().lines().skip(1).findFirst().orElse(small.err()));
    }
}
