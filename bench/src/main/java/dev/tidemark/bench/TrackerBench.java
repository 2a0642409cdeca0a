package dev.tidemark.bench;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * What the tracker costs on {@link Storm}'s jobs, beside NMT, async-profiler and jemalloc's profiler. All take turns, round after round, and
 * each median is divided by that of the bare JVM.
 */
public final class TrackerBench {
    private static final int DEFAULT_ROUNDS = 15;

    /** The peers are slow, and far enough from bare for a few rounds to show it. */
    private static final int PEER_ROUNDS = 3;

    private static final String PROFILER = "async-profiler";
    private static final String JEMALLOC = "LD_PRELOAD=libjemalloc.so.2";

    private static final List<String> JOBS = List.of(
            "jni 1 1000000",
            "jni 2 1000000",
            "unsafe 1 1000000",
            "unsafe 2 1000000",
            "deflate 1 8000",
            "deflate 2 8000",
            "sqlite 1 8000",
            "sqlite 2 8000");

    private TrackerBench() {}

    public static void main(String[] arguments) throws IOException {
        int rounds = arguments.length == 0 ? DEFAULT_ROUNDS : Integer.parseInt(arguments[0]);
        Path folder = Files.createDirectories(Checkout.ROOT.resolve("bench/target/tracker"));
        Path profiler = profilerIn(folder);
        Map<String, String> options = new LinkedHashMap<>();
        options.put("bare", "-Dbare");
        options.put("Tidemark", "-agentpath:" + Checkout.TRACKER + "=state=" + folder.resolve("state"));
        options.put("NMT summary", "-XX:NativeMemoryTracking=summary");
        options.put("NMT detail", "-XX:NativeMemoryTracking=detail");
        options.put(
                PROFILER,
                "-agentpath:" + profiler + "=start,quiet,nativemem=512k,jfr,file=" + folder.resolve("profile.jfr"));

        System.out.printf("%-18s", "job, threads");
        options.keySet().forEach(name -> System.out.printf("%16s", name.equals("bare") ? "bare, ns" : name));
        System.out.printf("%16s%n", "jemalloc prof");
        for (String job : JOBS) {
            Map<String, List<Double>> times = new LinkedHashMap<>();
            List<Double> profiled = new ArrayList<>();
            List<Double> unprofiled = new ArrayList<>();
            for (int round = 0; round < rounds; round++) {
                boolean peers = round % Math.max(1, rounds / PEER_ROUNDS) == 0;
                options.entrySet().stream()
                        .limit(peers ? options.size() : 2)
                        .forEach(option -> times.computeIfAbsent(option.getKey(), key -> new ArrayList<>())
                                .add(nanos(job, option.getValue())));
                Files.deleteIfExists(folder.resolve("profile.jfr"));
                if (peers) {
                    profiled.add(nanos(List.of("env", JEMALLOC, "MALLOC_CONF=prof:true"), job, "-Dbare"));
                    unprofiled.add(nanos(List.of("env", JEMALLOC), job, "-Dbare"));
                }
            }
            double bare = MemoryBench.median(Objects.requireNonNull(times.remove("bare")));
            System.out.printf(Locale.ROOT, "%-18s%16.0f", job.substring(0, job.lastIndexOf(' ')), bare);
            times.values().forEach(each -> System.out.printf(Locale.ROOT, "%16.2f", MemoryBench.median(each) / bare));
            System.out.printf(Locale.ROOT, "%16.2f%n", MemoryBench.median(profiled) / MemoryBench.median(unprofiled));
        }
    }

    static double nanos(String job, String option) {
        return nanos(List.of(), job, option);
    }

    /** {@code before} is a command that runs java. */
    static double nanos(List<String> before, String job, String option) {
        List<String> command = new ArrayList<>(before);
        command.addAll(List.of(
                Jdk.current().tool("java").toString(),
                option,
                "-Dstorm.library=" + Checkout.ROOT.resolve("bench/target/libstorm.so"),
                "-cp",
                System.getProperty("java.class.path"),
                Storm.class.getName()));
        command.addAll(List.of(job.split(" ")));
        return Double.parseDouble(
                Run.of(command, Map.of()).succeeded().out().replaceAll("(?s).*ns_per_op (\\S+).*", "$1"));
    }

    /** Unpacks async-profiler's library. */
    static Path profilerIn(Path folder) throws IOException {
        Path profiler = folder.resolve("libasyncProfiler.so");
        try (InputStream in =
                Objects.requireNonNull(TrackerBench.class.getResourceAsStream("/linux-x64/libasyncProfiler.so"))) {
            Files.copy(in, profiler, StandardCopyOption.REPLACE_EXISTING);
        }
        return profiler;
    }
}
