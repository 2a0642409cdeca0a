package dev.tidemark.internal.nmtcost;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Spread;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Proc;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs a program with NMT off, at summary and at detail, in turns. */
public final class NmtRuns {
    private static final List<String> LEVELS = List.of("off", "summary", "detail");
    private static final String FLAG = "-XX:NativeMemoryTracking=";
    private static final Duration POLL = Duration.ofMillis(10);
    private static final Duration SHUTDOWN = Duration.ofSeconds(30);

    private final NmtRequest request;

    /**
     * What to run.
     *
     * @param log a file for the program's output
     * @param limit when to end a run with SIGTERM
     */
    public record NmtRequest(
            List<String> command,
            Map<String, String> environment,
            int repeats,
            @Nullable Duration limit,
            Path log) {}

    private record RunCost(long nanos, long cpuNanos, long peak, boolean cutOff) {}

    private NmtRuns(NmtRequest request) {
        this.request = request;
    }

    public static NmtCost run(NmtRequest request, Consumer<String> progress) throws IOException {
        for (String word : request.command()) {
            Path file = Path.of(word.replaceFirst("^(@|-XX:VMOptionsFile=)", ""));
            if (word.matches("(?s)(@|-XX:VMOptionsFile=).*")
                    && Files.isRegularFile(file)
                    && Proc.text(file).contains(FLAG)) {
                throw new Problem(
                        file + " sets the level of NMT, which would hold for every run", "take that option out of it");
            }
        }
        NmtRuns runs = new NmtRuns(request);
        progress.accept("a first run, to warm the disk's cache");
        runs.once(LEVELS.get(0));
        Map<String, List<RunCost>> samples = new LinkedHashMap<>();
        for (int round = 0; round < request.repeats(); round++) {
            // No level is always the one that goes first.
            for (int turn = 0; turn < LEVELS.size(); turn++) {
                String level = LEVELS.get((round + turn) % LEVELS.size());
                progress.accept("round " + (round + 1) + " of " + request.repeats() + ": " + level);
                samples.computeIfAbsent(level, key -> new ArrayList<>()).add(runs.once(level));
            }
        }
        return new NmtCost(
                samples.entrySet().stream()
                        .map(level -> new NmtCost.NmtLevel(
                                level.getKey(),
                                Spread.of(level.getValue().stream().mapToLong(RunCost::nanos)),
                                Spread.of(level.getValue().stream().mapToLong(RunCost::cpuNanos)),
                                Spread.of(level.getValue().stream().mapToLong(RunCost::peak))))
                        .toList(),
                request.repeats(),
                samples.values().stream().flatMap(List::stream).anyMatch(RunCost::cutOff));
    }

    private Process start(String level) {
        // The last such option wins, so the program's own is taken out wherever it is.
        List<String> command = new ArrayList<>(request.command());
        command.removeIf(word -> word.startsWith(FLAG));
        command.add(1, FLAG + level);
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectInput(new File("/dev/null"))
                .redirectOutput(request.log().toFile())
                .redirectErrorStream(true);
        builder.environment().clear();
        builder.environment().putAll(request.environment());
        for (String name : List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")) {
            builder.environment().computeIfPresent(name, (key, value) -> value.replaceAll(FLAG + "\\w+", ""));
        }
        try {
            return builder.start();
        } catch (IOException failure) {
            throw new Problem("cannot start " + command.get(0), "give the path of a java, or put one on PATH");
        }
    }

    private RunCost once(String level) throws IOException {
        long cpuBefore = childrensCpu();
        long start = System.nanoTime();
        Process program = start(level);
        Thread cleaner = new Thread(program::destroy);
        Runtime.getRuntime().addShutdownHook(cleaner);
        Path status = Path.of("/proc", String.valueOf(program.pid()), "status");
        Duration limit = request.limit();
        long peak = 0;
        boolean cutOff = false;
        try {
            do {
                peak = Math.max(peak, Fields.parse(Proc.text(status)).number("VmHWM", 0));
                long over = limit == null ? -1 : System.nanoTime() - start - limit.toNanos();
                if (over > SHUTDOWN.toNanos()) {
                    program.destroyForcibly();
                } else if (over >= 0 && !cutOff) {
                    cutOff = true;
                    program.destroy();
                }
            } while (!program.waitFor(POLL.toMillis(), TimeUnit.MILLISECONDS));
            Runtime.getRuntime().removeShutdownHook(cleaner);
        } catch (InterruptedException | IllegalStateException shuttingDown) {
            program.destroy();
            throw Problem.interrupted();
        }
        long nanos = System.nanoTime() - start;
        if (program.exitValue() != 0 && !cutOff) {
            throw new Problem(
                    "the program exited with " + program.exitValue() + " with NMT " + (level.equals("off") ? "" : "at ")
                            + level + firstWords(),
                    "it has to succeed with no input; run it alone to see all its output");
        }
        return new RunCost(nanos, childrensCpu() - cpuBefore, peak, cutOff);
    }

    private String firstWords() throws IOException {
        try (InputStream in = Files.newInputStream(request.log())) {
            return new String(in.readNBytes(300), UTF_8)
                    .lines()
                    .findFirst()
                    .map(line -> " (" + line + ")")
                    .orElse("");
        }
    }

    private static long childrensCpu() {
        return Proc.self().stat().orElseThrow().childrensCpu() * (1_000_000_000 / Proc.TICKS_PER_SECOND);
    }
}
