package dev.tidemark.bench;

import static dev.tidemark.harness.Kernel.MIB;

import dev.tidemark.bench.FaultCase.Twin;
import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Histogram;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Watches each case and its twins, and checks the finding of the fault and that each remedy makes the fault go. */
public final class RemedyProof {
    private static final String WATCH = "6s";
    private static final long LEAST_BYTES = 10 * MIB;
    private static final long LEAST_DESCRIPTORS = 100;

    /** A twin may grow by this share of its fault's growth, since a JVM that is warming up grows too. */
    private static final int SHARE = 3;

    /** The growth is the kernel's figure, from the start of the watch to its highest, and that of what RSS does not show. */
    private record Outcome(Look report, long bytes, long descriptors, long requests) {
        List<String> alarms() {
            return Score.alarms(report).map(Score::title).toList();
        }

        String growth() {
            return "+" + bytes / MIB + " MiB"
                    + (descriptors >= LEAST_DESCRIPTORS ? " and " + descriptors + " descriptors" : "");
        }
    }

    private final FaultCase subject;
    private final List<String> failures = new ArrayList<>();

    private RemedyProof(FaultCase subject) {
        this.subject = subject;
    }

    public static void main(String[] names) throws IOException, InterruptedException {
        List<FaultCase> cases = FaultCase.named(names);
        SubjectModules.build("cases");
        System.out.println("| Case | Expected | Fault | Twins | Result |\n|---|---|---|---|---|");
        boolean held = true;
        for (FaultCase each : cases) {
            if (each.canRun()) {
                held &= new RemedyProof(each).prove();
            } else {
                System.out.println("| " + each.name() + " | | | | skipped: it needs JDK " + each.jdk() + ", or "
                        + FaultCase.ZLIB_NG + " |");
            }
        }
        System.exit(held ? 0 : 1);
    }

    private boolean prove() throws IOException, InterruptedException {
        Outcome fault = watch(Twin.NONE);
        require(fault.bytes() >= LEAST_BYTES || fault.descriptors() >= LEAST_DESCRIPTORS, "the fault did not grow");
        checkFinding(fault);
        List<String> twins = new ArrayList<>();
        for (Twin twin : subject.twins()) {
            Outcome fixed = watch(twin);
            twins.add(twin.remedy() + " " + fixed.growth());
            require(
                    fixed.bytes() <= Math.max(fault.bytes(), 2 * LEAST_BYTES) / SHARE
                            && fixed.descriptors() < LEAST_DESCRIPTORS,
                    twin.remedy() + " still grows");
            require(fixed.requests() >= fault.requests() / 2, twin.remedy() + " served too few requests");
            require(fixed.alarms().isEmpty(), twin.remedy() + " got " + fixed.alarms());
        }
        System.out.println("| "
                + String.join(
                        " | ",
                        subject.name(),
                        subject.verdict() + ": " + subject.subject(),
                        fault.growth(),
                        String.join(", ", twins),
                        failures.isEmpty() ? "ok" : "FAILED: " + String.join("; ", failures))
                + " |");
        return failures.isEmpty();
    }

    private void checkFinding(Outcome fault) throws IOException {
        List<Look> fitting = fault.report().list("/findings").stream()
                // Without a line, Tidemark may be unsure whose the memory is.
                .filter(each -> (each.text("/verdict").equals(subject.verdict())
                                || (!subject.hasLineInFindings()
                                        && each.text("/verdict").equals("suspect")))
                        && subject.isNamedBy(each))
                .toList();
        if (fitting.isEmpty()) {
            failures.add("found "
                    + fault.report().list("/findings").stream()
                            .map(Score::title)
                            .toList());
            return;
        }
        // A database can have two caches that fill, and the twin shrinks one of them.
        Look finding = fitting.stream()
                .filter(each -> FaultCase.hasRemedy(each, subject.twins().get(0)))
                .findFirst()
                .orElse(fitting.get(0));
        List<String> others = fault.alarms().stream()
                .filter(title -> !title.equals(Score.title(finding)))
                .toList();
        require(others.isEmpty(), "also found " + others);
        require(!subject.hasLineInFindings() || FaultCase.namesPlantedLine(finding), "the line is not named");
        for (Twin twin : subject.twins()) {
            require(FaultCase.hasRemedy(finding, twin), "no advice to " + twin.remedy());
        }
    }

    /** Only a collection tells garbage from a leak. A twin gets none, since it has to do without. */
    private Outcome watch(Twin twin) throws IOException, InterruptedException {
        Path temporary = Files.createTempDirectory("tidemark-case");
        try (Child child = subject.start(twin, temporary)) {
            List<Object> command = new ArrayList<>(List.of("leaks", child.pid(), "--for", WATCH));
            if (twin.equals(Twin.NONE) && subject.verdict().equals("awaiting-gc")) {
                command.add("--gc");
            }
            long besideRss = besideRss(child);
            long requests = child.step("count");
            long rss = Kernel.rss(child.pid());
            long descriptors = Kernel.descriptors(child.pid());
            long mostRss = rss;
            long mostDescriptors = descriptors;
            CompletableFuture<Look> report = CompletableFuture.supplyAsync(() -> Look.by(command.toArray()));
            while (!report.isDone()) {
                mostRss = Math.max(mostRss, Kernel.rss(child.pid()));
                mostDescriptors = Math.max(mostDescriptors, Kernel.descriptors(child.pid()));
                Thread.sleep(100);
            }
            Files.writeString(
                    Files.createDirectories(Checkout.ROOT.resolve("bench/target/remedies"))
                            .resolve((subject.name() + " " + twin.remedy())
                                            .strip()
                                            .replace(' ', '.') + ".json"),
                    report.join().json().toPrettyString());
            return new Outcome(
                    report.join(),
                    mostRss - rss + besideRss(child) - besideRss,
                    mostDescriptors - descriptors,
                    child.step("count") - requests);
        } finally {
            Run.of(List.of("rm", "-rf", temporary.toString()), Map.of());
        }
    }

    /** The heaps are resident from the start, and a file in memory is no part of RSS. */
    private long besideRss(Child child) throws IOException {
        if (subject.options().contains(FaultCase.IN_HEAP)) {
            return Histogram.of(child).bytes();
        }
        FileStore files = Files.getFileStore(Path.of("/dev/shm"));
        return subject.options().contains(FaultCase.ALONE) ? files.getTotalSpace() - files.getUnallocatedSpace() : 0;
    }

    private void require(boolean holds, String failure) {
        if (!holds) {
            failures.add(failure);
        }
    }
}
