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
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Holds what {@code replay} predicts for each allocator to a real run under it. */
public final class AllocatorBench {
    private static final Duration SETTLE = Duration.ofSeconds(15);

    /** A heap that is all resident from the start, so that only malloc moves the peak. */
    private static final List<String> FLAGS =
            List.of("-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC");

    private static final Path FOLDER = Checkout.ROOT.resolve("bench/target/allocators");

    private AllocatorBench() {}

    private record Used(long peak, long last) {
        long score() {
            return peak + last;
        }
    }

    public static void main(String[] arguments) throws IOException {
        int rounds = arguments.length == 0 ? 3 : Integer.parseInt(arguments[0]);
        Map<String, List<String>> programs = new LinkedHashMap<>();
        programs.put("retention", List.of("rendezvous 16", "together 16 freed 12000 2000 100"));
        programs.put("RocksDB", List.of("rocksdb-fill %s 150000"));
        programs.put("sqlite-jdbc", List.of("sqlite-fill 200000"));
        programs.put("javac", List.of("compile %s 3"));
        System.out.println("| Program | Allocator | Peak, predicted | real | Final, predicted | real | |");
        for (Map.Entry<String, List<String>> program : programs.entrySet()) {
            Run.of(List.of("rm", "-rf", FOLDER.toString()), Map.of()).succeeded();
            compare(
                    program.getKey(),
                    program.getValue(),
                    Files.createDirectories(FOLDER).resolve("trace"),
                    rounds);
        }
    }

    private static Child start(List<String> steps, Map<String, String> environment, String flag) {
        Child child = Child.withLibraries(
                Jdk.current(),
                environment,
                Stream.concat(FLAGS.stream(), Stream.of(flag)).toArray(String[]::new));
        steps.forEach(step -> child.step(
                step.replace("%s", FOLDER.resolve("data" + child.pid()).toString())));
        return child;
    }

    private static void compare(String name, List<String> steps, Path trace, int rounds) {
        try (Child recorded = start(steps, Map.of(), "-agentpath:" + Checkout.TRACKER + "=malloc-trace=" + trace)) {
            LockSupport.parkNanos(SETTLE.toNanos());
            recorded.kill();
        }
        Look replay = Look.by("replay", trace);
        Map<String, List<Used>> runs = new LinkedHashMap<>();
        for (int round = 0; round < rounds; round++) {
            runAll(steps, replay.list("/allocators"))
                    .forEach((allocator, used) -> runs.computeIfAbsent(allocator, key -> new ArrayList<>())
                            .add(used));
        }
        Map<String, Used> real = new LinkedHashMap<>();
        runs.forEach((allocator, each) ->
                real.put(allocator, new Used(median(each, Used::peak), median(each, Used::last))));
        real.forEach((allocator, used) -> {
            Look predicted = replay.find("/allocators", "name", allocator).orElseThrow();
            long peak = predicted.number("/peakResident");
            long last = predicted.number("/finalResident");
            System.out.printf(
                    "| %s | %s | %d | %d | %d | %d | %s |%n",
                    name,
                    allocator,
                    peak / MIB,
                    used.peak() / MIB,
                    last / MIB,
                    used.last() / MIB,
                    near(peak, used.peak()) && near(last, used.last()) ? "" : "miss");
        });
        String chosen = replay.has("/recommendation/name") ? replay.text("/recommendation/name") : "glibc";
        long best = real.values().stream().mapToLong(Used::score).min().orElseThrow();
        long score = Objects.requireNonNull(real.get(chosen)).score();
        System.out.printf(
                Locale.ROOT,
                "%s: %s is advised, and really takes %.2f times the best, or %d MiB more%n",
                name,
                chosen,
                (double) score / (double) best,
                (score - best) / 2 / MIB);
    }

    private static long median(List<Used> runs, ToLongFunction<Used> figure) {
        return (long) MemoryBench.median(
                runs.stream().map(run -> (double) figure.applyAsLong(run)).toList());
    }

    private static boolean near(long predicted, long real) {
        return Math.abs(predicted - real) <= Math.max(16 * MIB, real * 15 / 100);
    }

    /** One after the other, each settling while the next one works. */
    private static Map<String, Used> runAll(List<String> steps, List<Look> allocators) {
        Map<String, CompletableFuture<Used>> settling = new LinkedHashMap<>();
        for (Look allocator : allocators) {
            Map<String, String> environment = new HashMap<>();
            allocator
                    .json()
                    .get("environment")
                    .properties()
                    .forEach(each ->
                            environment.put(each.getKey(), each.getValue().asText()));
            boolean trims = allocator.text("/name").endsWith("-trim");
            if (trims) {
                environment.put(
                        "JAVA_TOOL_OPTIONS", "-XX:+UnlockExperimentalVMOptions -XX:TrimNativeHeapInterval=5000");
            }
            Child child = start(steps, environment, "-Dreal");
            Executor later = CompletableFuture.delayedExecutor(SETTLE.toSeconds(), TimeUnit.SECONDS);
            settling.put(allocator.text("/name"), CompletableFuture.supplyAsync(() -> measure(child), later));
        }
        Map<String, Used> used = new LinkedHashMap<>();
        settling.forEach((name, result) -> used.put(name, result.join()));
        return used;
    }

    /** Under another allocator than glibc, malloc is what the ledger's other rows leave. */
    private static Used measure(Child child) {
        try (child) {
            Look look = Look.at(child, "--no-attach");
            long last = look.resident("malloc", "malloc-in-use", "malloc-retained", "unattributed");
            return new Used(last + look.number("/peakRss") - look.number("/rss"), last);
        }
    }
}
