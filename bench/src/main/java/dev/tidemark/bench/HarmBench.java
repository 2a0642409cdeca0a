package dev.tidemark.bench;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToDoubleFunction;

/** What the tracker costs where it is hardest to be harmless: many mappings, many classes, virtual threads and a kill. */
public final class HarmBench {
    private static final int DEFAULT_ROUNDS = 9;
    private static final int PACE_MICROS = 100;

    private HarmBench() {}

    public static void main(String[] arguments) throws IOException {
        int rounds = arguments.length == 0 ? DEFAULT_ROUNDS : Integer.parseInt(arguments[0]);
        Path state = Files.createDirectories(Checkout.ROOT.resolve("bench/target/harm"))
                .resolve("state");
        String tracking = "-agentpath:" + Checkout.TRACKER + "=state=" + state;
        for (int threads : List.of(1, 16)) {
            mappings(tracking, threads, rounds);
        }
        for (int version : List.of(21, 25)) {
            virtualThreads(Jdk.find(version).orElseThrow(), rounds);
        }
        for (int version : List.of(8, 25)) {
            classLoading(Jdk.find(version).orElseThrow());
        }
        burst(tracking, state, 3 * rounds);
    }

    private static void print(String what, String format, Object... figures) {
        System.out.println("| " + what + " | " + String.format(Locale.ROOT, format, figures) + " |");
    }

    /** The two take turns, and the second's median is divided by the first's. */
    private static double ratio(Child first, Child second, int rounds, ToDoubleFunction<Child> measure) {
        List<Double> firsts = new ArrayList<>();
        List<Double> seconds = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            firsts.add(measure.applyAsDouble(first));
            seconds.add(measure.applyAsDouble(second));
        }
        return MemoryBench.median(seconds) / MemoryBench.median(firsts);
    }

    private static void mappings(String tracking, int threads, int rounds) {
        try (Child bare = Child.start(Jdk.current());
                Child tracked = Child.start(Jdk.current(), tracking)) {
            bare.step("hold-mappings", 15_000);
            tracked.step("hold-mappings", 15_000);
            double rate = ratio(bare, tracked, rounds, child -> {
                long start = System.nanoTime();
                return (double) child.step("together", threads, "map-and-unmap", 320_000 / threads)
                        / (System.nanoTime() - start);
            });
            print("mmap and munmap beside 15,000 mappings, " + threads + " threads", "%.2f of the bare rate", rate);
        }
    }

    private static void virtualThreads(Jdk jdk, int rounds) {
        try (Child bare = Child.start(jdk);
                Child watched = Child.start(jdk)) {
            bare.step("virtual-cpu", 300);
            watched.step("virtual-cpu", 300);
            Run.tidemark("leaks", watched.pid(), "--for", "1s").succeeded();
            double cpu = ratio(bare, watched, rounds, child -> child.step("virtual-cpu", 300));
            print("virtual threads after `leaks`, " + jdk, "%.2f of the bare CPU", cpu);
        }
    }

    private static void classLoading(Jdk jdk) {
        // With this much room, no collection falls into the time that is measured.
        try (Child child = Child.start(jdk, "-Xmn512m", "-XX:MetaspaceSize=1g")) {
            child.step("classes", 60_000, 0);
            child.step("gc");
            long before = child.step("classes", 3_000, 1);
            CompletableFuture<Run> leaks =
                    CompletableFuture.supplyAsync(() -> Run.tidemark("leaks", child.pid(), "--for", "1s"));
            long during = child.step("classes", 3_000, 1);
            leaks.join().succeeded();
            print(
                    "the longest load of a class beside 60,000, " + jdk,
                    "%.1f ms while `leaks` comes and goes, and %.1f without",
                    during / 1e3,
                    before / 1e3);
        }
    }

    /** Each block has its own time, so those that the stack lacks tell how much time was lost. */
    private static void burst(String tracking, Path state, int kills) {
        List<Double> lost = new ArrayList<>();
        for (int kill = 0; kill < kills; kill++) {
            int blocks = 300 + 7 * kill;
            List<String> command = new ArrayList<>(Child.command(Jdk.current(), tracking));
            command.add("burst-and-die " + blocks + " " + PACE_MICROS);
            Run.of(command, Collections.emptyMap());
            long inStack = Look.by("report", state).inSites("HarmSteps.burstAndDie", "live") >> 20;
            lost.add(Math.max(0, blocks - inStack) * PACE_MICROS / 1e3);
        }
        print(
                "of a burst that ends in a kill, the file lacks",
                "%.1f ms in the median of %d kills, and %.1f at most",
                MemoryBench.median(lost),
                kills,
                Collections.max(lost));
    }
}
