package dev.tidemark.bench;

import static dev.tidemark.bench.MemoryBench.median;
import static dev.tidemark.harness.Kernel.KIB;
import static dev.tidemark.harness.Kernel.MIB;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Histogram;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.netbeans.lib.profiler.heap.HeapFactory;

/**
 * What {@code tidemark holders} costs, beside the JVM's histogram and heap dump, and as the heap grows or changes its shape.
 * All commands take turns, and the medians are compared. A walk counts only if its answer is right.
 */
public final class HoldersBench {
    private static final int DEFAULT_ROUNDS = 5;
    private static final int OBJECTS_OF_A_VISITOR = 5;

    private HoldersBench() {}

    /** The command, and what its answer must be: the field has all the live bytes that the histogram counts. */
    private record Walk(TimedCommand command, String field, long live, List<Long> allowed) {
        static Walk of(String name, Child child, String field, String... options) {
            Object[] words = Stream.concat(
                            Stream.of(Checkout.LAUNCHER, "holders", child.pid(), "--json"), Stream.of(options))
                    .toArray();
            return new Walk(
                    new TimedCommand(name, words), field, Histogram.of(child).bytes(), new ArrayList<>());
        }

        void measure() {
            Look walk = Look.of(command.measure());
            if (!walk.text("/basis").equals("measured")
                    || !walk.json().at("/holders/0/path").toString().contains("Crowds." + field)
                    || Math.abs(walk.number("/holders/0/heap") - live) > live / 20) {
                throw new IllegalStateException(command.name() + ": " + field + " has " + live + ", but got " + walk);
            }
            allowed.add(96 * MIB + (walk.number("/heap/used") + walk.number("/native")) * 3 / 100);
        }
    }

    /** With {@code netbeans} after the count, that library then reads the last dump once, which takes minutes. */
    public static void main(String[] arguments) throws IOException {
        int rounds = arguments.length == 0 ? DEFAULT_ROUNDS : Integer.parseInt(arguments[0]);
        Path folder = Files.createTempDirectory("holders-bench");
        Path file = folder.resolve("heap.hprof");
        try (Child large = subject("visitors", 20_000_000 / OBJECTS_OF_A_VISITOR);
                Child small = subject("visitors", 2_000_000 / OBJECTS_OF_A_VISITOR);
                Child list = subject("events", 10_000_000);
                Child array = subject("slots", 100_000_000)) {
            Path jcmd = Jdk.current().tool("jcmd");
            TimedCommand histogram = new TimedCommand("GC.class_histogram", jcmd, large.pid(), "GC.class_histogram");
            TimedCommand dump = new TimedCommand("GC.heap_dump", jcmd, large.pid(), "GC.heap_dump", file);
            List<Walk> walks = List.of(
                    Walk.of("20 million objects", large, "visitors"),
                    Walk.of("the same, --pause", large, "visitors", "--pause"),
                    Walk.of("2 million objects", small, "visitors"),
                    Walk.of("a list of 10 million nodes", list, "events"),
                    Walk.of("an array of 100 million references", array, "slots"));
            TimedCommand reading = new TimedCommand("the dump", Checkout.LAUNCHER, "holders", file, "--json");
            for (int round = 0; round < rounds; round++) {
                Files.deleteIfExists(file);
                histogram.measure();
                dump.measure();
                walks.forEach(Walk::measure);
                if (Math.abs(Look.of(reading.measure()).number("/heap/live")
                                - walks.get(0).live())
                        > walks.get(0).live() / 50) {
                    throw new IllegalStateException("the dump has other live bytes than the histogram");
                }
            }
            System.out.printf("Medians of %d rounds. The dump has %d MiB.%n", rounds, Files.size(file) / MIB);
            print(histogram, dump, walks);
            System.out.printf(
                    Locale.ROOT,
                    "Reading the dump took %.0f ms and %d MiB.%n",
                    median(reading.millis()),
                    Collections.max(reading.kibibytes()) / KIB);
            if (List.of(arguments).contains("netbeans")) {
                long start = System.nanoTime();
                HeapFactory.createHeap(file.toFile()).getBiggestObjectsByRetainedSize(1);
                System.out.printf("NetBeans' library took %d s more.%n", (System.nanoTime() - start) / 1_000_000_000);
            }
        } finally {
            delete(folder);
        }
    }

    private static void print(TimedCommand histogram, TimedCommand dump, List<Walk> walks) {
        System.out.println(
                "| Command or heap | ms | Times the histogram | Times the dump | Peak RSS, MiB | Allowed, MiB |\n|---|---|---|---|---|---|");
        Stream.of(histogram, dump).forEach(jcmd -> System.out.println(times(jcmd, histogram, dump) + " | |"));
        for (Walk walk : walks) {
            System.out.printf(
                    "%s %d | %d |%n",
                    times(walk.command(), histogram, dump),
                    Collections.max(walk.command().kibibytes()) / KIB,
                    Collections.min(walk.allowed()) / MIB);
        }
        System.out.printf(
                Locale.ROOT,
                "Ten times the objects took %.1f times as long.%n",
                median(walks.get(0).command().millis())
                        / median(walks.get(2).command().millis()));
    }

    private static String times(TimedCommand command, TimedCommand histogram, TimedCommand dump) {
        double millis = median(command.millis());
        return String.format(
                Locale.ROOT,
                "| %s | %.0f | %.2f | %.2f |",
                command.name(),
                millis,
                millis / median(histogram.millis()),
                millis / median(dump.millis()));
    }

    private static Child subject(String step, int count) {
        Child child = Child.start(Jdk.current(), "-Xmx1g", "-XX:+UseG1GC");
        child.step("briefly", step, count);
        return child;
    }

    static void delete(Path folder) throws IOException {
        try (Stream<Path> paths = Files.walk(folder)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        }
    }
}
