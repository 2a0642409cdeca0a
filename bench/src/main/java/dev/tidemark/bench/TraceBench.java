package dev.tidemark.bench;

import dev.tidemark.agent.TraceComponent;
import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Jdk;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** What a tracepoint and a traced method cost, beside a JFR event and {@code jdk.MethodTrace}. It needs JDK 25. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@org.openjdk.jmh.annotations.State(Scope.Thread)
public class TraceBench {
    private static final int DEFAULT_ROUNDS = 5;
    private static final String TARGET = "dev/tidemark/bench/TraceBench.work";

    interface Pair {
        void trace(long first, long second);
    }

    private static final Pair POINT =
            TraceComponent.of(MethodHandles.lookup(), "bench").event("%d %d").define(Pair.class);

    @Name("bench.Pair")
    @StackTrace(false)
    static final class PairEvent extends Event {
        long first;
        long second;
    }

    private long next;

    @Benchmark
    public long nothing() {
        return next++;
    }

    @Benchmark
    public long tracepoint() {
        POINT.trace(next, 7);
        return next++;
    }

    @Benchmark
    public long event() {
        PairEvent event = new PairEvent();
        event.first = next;
        event.second = 7;
        event.commit();
        return next++;
    }

    @Benchmark
    public long method() {
        return work(next++);
    }

    long work(long value) {
        return value * 31;
    }

    private record Case(String name, String benchmark, String flag) {}

    public static void main(String[] arguments) throws RunnerException {
        String agent = "-javaagent:" + Checkout.AGENT + "=";
        String jfr = "-XX:StartFlightRecording:settings=none,disk=false,";
        String methodTrace = jfr + "+jdk.MethodTrace#enabled=true,+jdk.MethodTrace#filter=" + TraceBench.class.getName()
                + "::work,+jdk.MethodTrace#stackTrace=";
        List<Case> cases = List.of(
                new Case("nothing", "nothing", "-Dbare"),
                new Case("tracepoint, off", "tracepoint", agent + "print=thread.1,print=!thread"),
                new Case("tracepoint, on", "tracepoint", agent + "maximal=bench"),
                new Case("JFR event, no stack", "event", jfr + "+bench.Pair#enabled=true"),
                new Case("method, traced", "method", agent + "maximal=mt,methods=" + TARGET),
                new Case("jdk.MethodTrace", "method", methodTrace + "true"),
                new Case("jdk.MethodTrace, no stack", "method", methodTrace + "false"));
        Map<Case, List<RunResult>> results = new LinkedHashMap<>();
        for (int round = 0;
                round < (arguments.length == 0 ? DEFAULT_ROUNDS : Integer.parseInt(arguments[0]));
                round++) {
            for (Case each : cases) {
                results.computeIfAbsent(each, key -> new ArrayList<>()).add(run(each));
            }
        }
        results.forEach((each, runs) -> System.out.printf(
                Locale.ROOT,
                "%-28s %8.2f ns %8.3f bytes%n",
                each.name(),
                MemoryBench.median(runs.stream()
                        .map(run -> run.getPrimaryResult().getScore())
                        .toList()),
                MemoryBench.median(runs.stream()
                        .map(run -> Objects.requireNonNull(
                                        run.getSecondaryResults().get("gc.alloc.rate.norm"))
                                .getScore())
                        .toList())));
    }

    private static RunResult run(Case each) throws RunnerException {
        return new Runner(new OptionsBuilder()
                        .include("TraceBench." + each.benchmark() + "$")
                        .jvm(Jdk.find(25).orElseThrow().tool("java").toString())
                        .jvmArgs(each.flag(), "-Xlog:jfr+startup=off", "--sun-misc-unsafe-memory-access=allow")
                        .forks(1)
                        .warmupIterations(2)
                        .warmupTime(TimeValue.milliseconds(700))
                        .measurementIterations(3)
                        .measurementTime(TimeValue.milliseconds(400))
                        .addProfiler(GCProfiler.class)
                        .verbosity(VerboseMode.SILENT)
                        .shouldFailOnError(true)
                        .build())
                .runSingle();
    }
}
