package dev.tidemark.bench;

import static dev.tidemark.harness.Kernel.MIB;

import dev.tidemark.Counter;
import dev.tidemark.Jvm;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Run;
import dev.tidemark.harness.Tmux;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** What a live {@code top} costs at 1 Hz, in itself and in its target, and a counter read against a call of {@code jcmd}. */
public final class TopBench {
    private static final int DEFAULT_ROUNDS = 3;
    private static final Duration WARM_UP = Duration.ofSeconds(15);
    private static final Duration WINDOW = Duration.ofSeconds(30);
    private static final int READS = 200;

    private TopBench() {}

    /** The figures of one way to watch, for each round. */
    private record Case(
            int threads, String option, List<Double> own, List<Double> target, List<Long> safepoints, List<Long> rss) {
        Case(int threads, String option) {
            this(threads, option, new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        }

        /** Every thread of the target wakes and allocates once a second, so none can be skipped as idle. */
        void measure() throws InterruptedException {
            try (Child child = Child.start(
                            Jdk.current(),
                            "-Xmx512m",
                            "-XX:+UnlockDiagnosticVMOptions",
                            "-XX:GuaranteedSafepointInterval=0");
                    Jvm jvm = Jvm.attach(child.pid());
                    Tmux terminal = new Tmux(120, 40)) {
                child.step("pollers", threads, 1000);
                terminal.enter(option.equals("none") ? "sleep 1000" : "$T top " + child.pid() + " " + option);
                Thread.sleep(WARM_UP.toMillis());
                String top = String.valueOf(terminal.program().pid());
                Duration ownBefore = Kernel.cpu(top);
                Duration targetBefore = Kernel.cpu(String.valueOf(child.pid()));
                long safepointsBefore = jvm.counter(Counter.SAFEPOINTS).orElseThrow();
                Thread.sleep(WINDOW.toMillis());
                own.add(percent(Kernel.cpu(top).minus(ownBefore)));
                target.add(percent(Kernel.cpu(String.valueOf(child.pid())).minus(targetBefore)));
                safepoints.add(jvm.counter(Counter.SAFEPOINTS).orElseThrow() - safepointsBefore);
                rss.add(Kernel.rss(terminal.program().pid()));
                if (!option.equals("none") && !terminal.screen().contains("LEDGER")) {
                    throw new IllegalStateException("top is not running:\n" + terminal.screen());
                }
            }
        }

        private static double percent(Duration cpu) {
            return 100.0 * cpu.toMillis() / WINDOW.toMillis();
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        int rounds = arguments.length == 0 ? DEFAULT_ROUNDS : Integer.parseInt(arguments[0]);
        counterRead();
        List<Case> cases = Stream.of(200, 2000)
                .flatMap(threads -> Stream.of("none", "", "--no-read-memory").map(option -> new Case(threads, option)))
                .toList();
        for (int round = 0; round < rounds; round++) {
            for (Case each : cases) {
                each.measure();
            }
        }
        System.out.printf("Medians of %d windows of %d s, in %% of a core%n", rounds, WINDOW.toSeconds());
        System.out.printf("%-36s %6s %8s %11s %8s%n", "", "top", "target", "safepoints", "RSS MiB");
        for (Case each : cases) {
            System.out.printf(
                    Locale.ROOT,
                    "%-36s %6.1f %8.1f %11.0f %8.0f%n",
                    each.threads() + " threads, " + (each.option().equals("none") ? "no top" : "top " + each.option()),
                    MemoryBench.median(each.own()),
                    MemoryBench.median(each.target()),
                    MemoryBench.median(each.safepoints()),
                    MemoryBench.median(each.rss()) / MIB);
        }
    }

    private static void counterRead() {
        List<Long> reads = new ArrayList<>();
        List<Long> calls = new ArrayList<>();
        try (Child child = Child.start(Jdk.current());
                Jvm jvm = Jvm.attach(child.pid())) {
            List<String> jcmd =
                    List.of(Jdk.current().tool("jcmd").toString(), String.valueOf(child.pid()), "VM.uptime");
            for (int round = 0; round < 11; round++) {
                calls.add(Run.of(jcmd, Map.of()).succeeded().time().toNanos());
                long start = System.nanoTime();
                for (int i = 0; i < READS; i++) {
                    jvm.counter(Counter.CLASSES_LOADED).orElseThrow();
                }
                reads.add((System.nanoTime() - start) / READS);
            }
        }
        double read = MemoryBench.median(reads);
        double call = MemoryBench.median(calls);
        System.out.printf(
                Locale.ROOT,
                "A counter read takes %.0f us and jcmd %.0f ms: 1/%.0f%n",
                read / 1e3,
                call / 1e6,
                call / read);
    }
}
