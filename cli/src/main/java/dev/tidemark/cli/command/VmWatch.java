package dev.tidemark.cli.command;

import dev.tidemark.Crossing;
import dev.tidemark.Threshold;
import dev.tidemark.ThresholdWatch;
import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.Snapshots;
import dev.tidemark.cli.result.Result;
import dev.tidemark.cli.result.SettingsOutput;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.management.HeapDumps;
import dev.tidemark.internal.management.ThresholdGauges;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.sources.live.MemoryLook;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code tidemark vm PID watch}. */
@Command(
        name = "watch",
        description = "Print an event when a figure crosses a mark.",
        customSynopsis = "tidemark vm PID watch THRESHOLD... [OPTIONS]",
        sortOptions = false,
        footer = {
            "%nMARKS is HIGH[:LOW], each a size (800m) or a share of the limit (90%%). LOW is",
            "95%% of HIGH unless given. Part of a pool's name will do.",
            "%nExamples:",
            "  tidemark vm 1379 watch --container 90%%:80%% --save /data",
            "  tidemark vm 1379 watch --collection old=85%% --dump /data --count 1",
            "  tidemark vm 1379 watch --rss 2g:1.5g --nmt Thread=200m --json"
        })
final class VmWatch extends Subcommand implements Callable<Integer> {
    private static final int MAX_LEDGERS = 20;
    private static final Duration SHORTEST = Duration.ofMillis(50);
    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss.SSS'Z'").withZone(ZoneOffset.UTC);

    @Option(names = "--rss", paramLabel = "MARKS", description = "The process's RSS.")
    List<String> rss = new ArrayList<>();

    @Option(names = "--container", paramLabel = "MARKS", description = "Its cgroup's usage, less the page cache.")
    List<String> container = new ArrayList<>();

    @Option(names = "--usage", paramLabel = "POOL=MARKS", description = "A pool's usage. JMX.")
    List<String> usage = new ArrayList<>();

    @Option(names = "--collection", paramLabel = "POOL=MARKS", description = "A pool's usage after a collection. JMX.")
    List<String> collection = new ArrayList<>();

    @Option(names = "--nmt", paramLabel = "TYPE=MARKS", description = "An NMT category's committed bytes, or Total.")
    List<String> nmt = new ArrayList<>();

    @Option(
            names = "--save",
            paramLabel = "FOLDER",
            description = "Save a ledger there at each of the first 20 high crossings.")
    @Nullable
    Path save;

    @Option(
            names = "--dump",
            paramLabel = "FOLDER",
            description = "Dump the live heap there at the first high crossing. Pauses the JVM.")
    @Nullable
    Path dump;

    @Option(names = "--count", paramLabel = "N", description = "End after this many high crossings.")
    int count = Integer.MAX_VALUE;

    @Option(
            names = "--for",
            paramLabel = "TIME",
            converter = Converters.TimeSpan.class,
            description = "End after this long (default: at Ctrl-C).")
    @Nullable
    Duration duration;

    @Option(
            names = "--every",
            paramLabel = "TIME",
            converter = Converters.TimeSpan.class,
            description = "Time between polls (default: 500ms).")
    Duration every = Duration.ofMillis(500);

    private int highs;

    @Override
    public Integer call() throws InterruptedException {
        List<Threshold> thresholds = thresholds();
        if (save != null) {
            SavedFiles.checkWritable(save.resolve(fileName(0, Instant.now(), ".json")), false);
        }
        try (Connection connection = VmCommand.of(spec).connect();
                Interruption interruption = new Interruption()) {
            if (dump != null) {
                HeapDumps.check(connection, dump.resolve(fileName(0, Instant.now(), ".hprof")));
            }
            ThresholdWatch watch = connection.checked(() -> new ThresholdGauges(connection, thresholds));
            connection.notes().forEach(this::note);
            note("Watching pid " + connection.process().pid() + ". Ctrl-C ends it.");
            Deadline end = duration == null ? null : Deadline.after(duration);
            boolean failing = false;
            do {
                failing = poll(connection, watch, failing);
            } while (highs < count
                    && !out().checkError()
                    && (end == null || !end.passed())
                    && !interruption
                            .signal()
                            .await(
                                    Math.min(every.toMillis(), end == null ? Long.MAX_VALUE : end.millisLeft() + 1),
                                    TimeUnit.MILLISECONDS));
            return interruption.finish(0);
        }
    }

    private List<Threshold> thresholds() {
        List<Threshold> thresholds = new ArrayList<>();
        try {
            parse(rss, false).forEach(marks -> thresholds.add(Threshold.rss(marks.high(), marks.low())));
            parse(container, false).forEach(marks -> thresholds.add(Threshold.container(marks.high(), marks.low())));
            parse(usage, true)
                    .forEach(marks -> thresholds.add(Threshold.poolUsage(marks.name(), marks.high(), marks.low())));
            parse(collection, true)
                    .forEach(marks ->
                            thresholds.add(Threshold.poolAfterCollection(marks.name(), marks.high(), marks.low())));
            parse(nmt, true).forEach(marks -> thresholds.add(Threshold.nmt(marks.name(), marks.high(), marks.low())));
        } catch (IllegalArgumentException mistake) {
            throw usage(String.valueOf(mistake.getMessage()));
        }
        if (thresholds.isEmpty()) {
            throw usage("give a threshold: --rss, --container, --usage, --collection or --nmt");
        } else if (every.compareTo(SHORTEST) < 0 || count < 1) {
            throw usage(count < 1 ? "--count has to be at least 1" : "--every has to be at least 50ms");
        }
        return thresholds;
    }

    private static Stream<ThresholdArgument> parse(List<String> texts, boolean named) {
        return texts.stream().map(text -> ThresholdArgument.parse(text, named));
    }

    /** A JVM that is short of memory often stalls, and that is no time to stop watching. Returns whether the poll failed. */
    private boolean poll(Connection connection, ThresholdWatch watch, boolean failedBefore) {
        List<Crossing> crossings;
        try {
            crossings = connection.checked(watch::poll);
        } catch (Problem problem) {
            if (!connection.process().alive()) {
                throw connection.process().ended();
            } else if (!failedBefore) {
                note("Still watching, but " + problem.getMessage() + ".");
            }
            return true;
        }
        crossings.forEach(crossing -> printEvent(connection, SettingsOutput.crossing(crossing)));
        int before = highs;
        highs += (int) crossings.stream().filter(Crossing::high).count();
        if (highs > before && save != null && before < MAX_LEDGERS) {
            keep(connection, "ledger", save, ".json", file -> {
                Snapshots.write(file, Looks.answer(MemoryLook.at(connection), null, null), false);
                return file;
            });
        }
        if (highs > before && dump != null && before == 0) {
            keep(connection, "dump", dump, ".hprof", file -> HeapDumps.write(connection, file, true));
        }
        return false;
    }

    private void keep(Connection connection, String what, Path folder, String suffix, UnaryOperator<Path> write) {
        try {
            Path written =
                    write.apply(folder.resolve(fileName(connection.process().pid(), Instant.now(), suffix)));
            printEvent(connection, SettingsOutput.saved(Instant.now(), what, written));
        } catch (Problem problem) {
            note("No " + what + " was saved: " + problem.getMessage() + ".");
        }
    }

    private static String fileName(int pid, Instant time, String suffix) {
        return "tidemark-" + pid + "-" + STAMP.format(time) + suffix;
    }

    private void printEvent(Connection connection, Result event) {
        print(VmCommand.of(spec).json ? event.jsonLine(connection.process().pid()) : event.text(Style.detect()));
    }
}
