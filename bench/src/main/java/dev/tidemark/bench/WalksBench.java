package dev.tidemark.bench;

import static dev.tidemark.harness.Kernel.MIB;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** A look at 1 GiB of malloc under jemalloc, against the same under glibc. */
public final class WalksBench {
    private static final double MOST_TIME = 1.5;
    private static final double MOST_MEMORY = 1.1;

    private WalksBench() {}

    public static void main(String[] arguments) {
        int pairs = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 5;
        System.out.println(
                "| Blocks | Command | glibc, ms | jemalloc, ms | Ratio | glibc, MiB | jemalloc, MiB |\n|---|---|---|---|---|---|---|");
        boolean held = true;
        for (int size : List.of(1_024, 65_536)) {
            try (Child glibc = filled(Map.of(), size);
                    Child jemalloc = filled(Map.of("LD_PRELOAD", "libjemalloc.so.2"), size)) {
                for (String command : List.of("memory", "holders")) {
                    held &= compare(size, command, glibc, jemalloc, pairs);
                }
            }
        }
        System.exit(held ? 0 : 1);
    }

    private static Child filled(Map<String, String> environment, int size) {
        Child child = Child.start(Child.command(Jdk.current(), "-Xmx64m"), environment);
        child.step("push", 1024 * MIB / size, size);
        return child;
    }

    private static boolean compare(int size, String command, Child glibc, Child jemalloc, int pairs) {
        List<TimedCommand> both = Stream.of(glibc, jemalloc)
                .map(child -> new TimedCommand(command, Checkout.LAUNCHER, command, child.pid(), "--budget", "60s"))
                .toList();
        for (int i = 0; i < pairs; i++) {
            both.forEach(TimedCommand::measure);
        }
        double[] millis = both.stream()
                .mapToDouble(each -> MemoryBench.median(each.millis()))
                .toArray();
        double[] mebibytes = both.stream()
                .mapToDouble(each -> MemoryBench.median(each.kibibytes()) / 1024)
                .toArray();
        System.out.printf(
                Locale.ROOT,
                "| %,d bytes | %s | %.0f | %.0f | %.2f | %.0f | %.0f |%n",
                size,
                command,
                millis[0],
                millis[1],
                millis[1] / millis[0],
                mebibytes[0],
                mebibytes[1]);
        return millis[1] <= MOST_TIME * millis[0] && mebibytes[1] <= MOST_MEMORY * mebibytes[0];
    }
}
