package dev.tidemark.bench;

import dev.tidemark.bench.FaultCase.Twin;
import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Scores one look and one watch of each case and of its first twin, and shows what other tools have of the same fault. */
public final class CasesBench {
    /** A fault grows for this long before the look, since nobody looks at a program that has only just started. */
    private static final Duration GROWTH = Duration.ofSeconds(8);

    private static final String WATCH = "6s";

    private record Answers(Look look, Look watch) {}

    private record Row(FaultCase subject, Score look, Score watch, List<String> falseAlarms, Peers peers) {
        String text() {
            return "| "
                    + String.join(
                            " | ",
                            "`" + subject.name() + "`",
                            "`" + subject.verdict() + "`",
                            look.toString(),
                            watch.toString(),
                            falseAlarms.isEmpty() ? "none" : String.join("; ", falseAlarms),
                            peers.nmt().orElse("no"),
                            peers.profiler() ? "yes" : "no",
                            peers.jfr() ? "yes" : "no")
                    + " |";
        }
    }

    private CasesBench() {}

    public static void main(String[] names) throws IOException {
        List<FaultCase> cases = FaultCase.named(names);
        SubjectModules.build("cases");
        Path reports = Files.createDirectories(Checkout.ROOT.resolve("bench/target/cases"));
        Path profiler = TrackerBench.profilerIn(reports);
        System.out.println(
                "| Case | Truth | One look | A watch | False alarms on the twin | NMT | async-profiler | JFR |");
        System.out.println("|---|---|---|---|---|---|---|---|");
        List<Row> rows = new ArrayList<>();
        for (FaultCase each : cases) {
            if (each.canRun()) {
                rows.add(row(each, reports, profiler));
                System.out.println(rows.get(rows.size() - 1).text());
            } else {
                System.err.println(
                        "Skipped " + each.name() + ": it needs JDK " + each.jdk() + ", or " + FaultCase.ZLIB_NG);
            }
        }
        printTotals(rows);
        System.exit(
                rows.stream()
                                .allMatch(row -> row.look() != Score.WRONG
                                        && row.watch() != Score.WRONG
                                        && row.falseAlarms().isEmpty())
                        ? 0
                        : 1);
    }

    /** The three JVMs mostly sleep, so they run at once. The other tools get their own, since Tidemark would use what NMT knows. */
    private static Row row(FaultCase subject, Path reports, Path profiler) throws IOException {
        ExecutorService pool = Executors.newCachedThreadPool();
        Path temporary = Files.createTempDirectory("tidemark-case");
        try {
            Future<Answers> fault =
                    pool.submit(() -> answers(subject, Twin.NONE, temporary, reports.resolve(subject.name())));
            Future<Answers> twin = pool.submit(() ->
                    answers(subject, subject.twins().get(0), temporary, reports.resolve(subject.name() + ".twin")));
            Future<Peers> peers = pool.submit(() -> Peers.of(subject, GROWTH, temporary, profiler));
            return new Row(
                    subject,
                    Score.ofLook(subject, fault.get().look()),
                    Score.ofWatch(subject, fault.get().watch()),
                    Stream.of(twin.get().look(), twin.get().watch())
                            .flatMap(Score::alarms)
                            .map(Score::title)
                            .distinct()
                            .toList(),
                    peers.get());
        } catch (InterruptedException | ExecutionException failure) {
            throw new IllegalStateException(subject.name(), failure);
        } finally {
            pool.shutdown();
            Run.of(List.of("rm", "-rf", temporary.toString()), Map.of());
        }
    }

    private static Answers answers(FaultCase subject, Twin twin, Path temporary, Path report)
            throws IOException, InterruptedException {
        try (Child child = subject.start(twin, Files.createTempDirectory(temporary, "jvm"))) {
            Thread.sleep(GROWTH.toMillis());
            Answers answers = new Answers(Look.at(child), Look.by("leaks", child.pid(), "--for", WATCH));
            Files.writeString(
                    Path.of(report + ".look.json"), answers.look().json().toPrettyString());
            Files.writeString(
                    Path.of(report + ".watch.json"), answers.watch().json().toPrettyString());
            return answers;
        }
    }

    private static void printTotals(List<Row> rows) {
        System.out.println(
                "\n| Of " + rows.size() + " cases | Right | Partly | Silent | Wrong |\n|---|---|---|---|---|");
        printScores("one look", rows.stream().map(Row::look).toList());
        printScores("a watch", rows.stream().map(Row::watch).toList());
        System.out.printf(
                "%nTwins with a false alarm: %d. NMT has a category for %d, async-profiler the line for %d, and JFR the line for %d.%n",
                rows.stream().filter(row -> !row.falseAlarms().isEmpty()).count(),
                rows.stream().filter(row -> row.peers().nmt().isPresent()).count(),
                rows.stream().filter(row -> row.peers().profiler()).count(),
                rows.stream().filter(row -> row.peers().jfr()).count());
    }

    private static void printScores(String command, List<Score> scores) {
        System.out.println(Stream.of(Score.values())
                .map(score -> String.valueOf(Collections.frequency(scores, score)))
                .collect(Collectors.joining(" | ", "| " + command + " | ", " |")));
    }
}
