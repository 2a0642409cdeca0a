package dev.tidemark.bench;

import dev.tidemark.bench.FaultCase.Twin;
import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import dev.tidemark.internal.base.Deadline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Scores one look and one watch of each case and of its first twin, and shows what other tools have of the same fault. */
public final class CasesBench {
    /** A fault grows for this long before the look, since nobody looks at a program that has only just started. */
    private static final Duration GROWTH = Duration.ofSeconds(8);

    private static final String WATCH = "6s";

    private record Answers(Look look, Look watch) {
        void save(Path stem) throws IOException {
            Files.writeString(Path.of(stem + ".look.json"), look.json().toPrettyString());
            Files.writeString(Path.of(stem + ".watch.json"), watch.json().toPrettyString());
        }
    }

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

    public static void main(String[] names) throws IOException, InterruptedException {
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

    /**
     * The fault and its twin grow while the other tools watch a third JVM. They get their own, since Tidemark would use what NMT
     * knows. A look keeps the processors busy, so the two take turns. A watch mostly sleeps.
     */
    private static Row row(FaultCase subject, Path reports, Path profiler) throws IOException, InterruptedException {
        Path temporary = Files.createTempDirectory("tidemark-case");
        try {
            boolean together = !subject.options().contains(FaultCase.ALONE);
            List<Twin> twins = List.of(Twin.NONE, subject.twins().get(0));
            List<Answers> answers = new ArrayList<>();
            CompletableFuture<Peers> peers = inBackground(() -> Peers.of(subject, GROWTH, temporary, profiler));
            for (List<Twin> running :
                    together ? List.of(twins) : twins.stream().map(List::of).toList()) {
                answers.addAll(answers(subject, running, temporary, peers));
            }
            answers.get(0).save(reports.resolve(subject.name()));
            answers.get(1).save(reports.resolve(subject.name() + ".twin"));
            return new Row(
                    subject,
                    Score.ofLook(subject, answers.get(0).look()),
                    Score.ofWatch(subject, answers.get(0).watch()),
                    Stream.of(answers.get(1).look(), answers.get(1).watch())
                            .flatMap(Score::alarms)
                            .map(Score::title)
                            .distinct()
                            .toList(),
                    peers.join());
        } finally {
            Run.of(List.of("rm", "-rf", temporary.toString()), Map.of());
        }
    }

    private static List<Answers> answers(
            FaultCase subject, List<Twin> twins, Path temporary, CompletableFuture<Peers> peers)
            throws IOException, InterruptedException {
        List<Child> children = new ArrayList<>();
        try {
            for (Twin twin : twins) {
                children.add(subject.start(twin, Files.createTempDirectory(temporary, "jvm")));
            }
            Deadline grown = Deadline.after(GROWTH);
            peers.join();
            Thread.sleep(grown.millisLeft());
            List<Look> looks = children.stream().map(Look::at).toList();
            List<CompletableFuture<Look>> watches = children.stream()
                    .map(child -> inBackground(() -> Look.by("leaks", child.pid(), "--for", WATCH)))
                    .toList();
            return IntStream.range(0, children.size())
                    .mapToObj(i -> new Answers(looks.get(i), watches.get(i).join()))
                    .toList();
        } finally {
            children.forEach(Child::close);
        }
    }

    private static <T> CompletableFuture<T> inBackground(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        new Thread(() -> {
                    try {
                        result.complete(work.call());
                    } catch (Exception | AssertionError failure) {
                        result.completeExceptionally(failure);
                    }
                })
                .start();
        return result;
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
