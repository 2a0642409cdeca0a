package dev.tidemark.bench;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.replay.plan.Plan;
import dev.tidemark.internal.replay.plan.TraceCompiler;
import dev.tidemark.internal.replay.trace.MallocTraceFile;
import dev.tidemark.internal.sources.files.FileLook;
import dev.tidemark.internal.sources.files.Snapshot;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.tracing.TraceLine;
import dev.tidemark.internal.tracing.file.TraceFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** Kills a JVM and its recorder at random moments, and opens all that they left. */
public final class KillProof {
    private static final int DEFAULT_KILLS = 200;
    private static final int LATEST_MILLIS = 1000;

    private KillProof() {}

    private interface Opener {
        /** Returns whether it holds anything. */
        boolean open(Path file) throws IOException;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int kills = arguments.length == 0 ? DEFAULT_KILLS : Integer.parseInt(arguments[0]);
        Map<String, Opener> openers = Map.of(
                "state",
                KillProof::report,
                "app.jfr",
                KillProof::report,
                "app.mt",
                KillProof::mallocs,
                "app.trc",
                KillProof::records);
        Map<String, Integer> outcomes = new TreeMap<>();
        List<Jdk> jdks = Jdk.WATCHED.stream()
                .map(version -> Jdk.find(version).orElseThrow())
                .toList();
        Random random = new Random(1);
        for (int kill = 0; kill < kills; kill++) {
            Path folder = Service.freshFolder("kills");
            // One in four falls in the start, where the files are made.
            kill(jdks.get(kill % jdks.size()), folder, kill % 4 != 0, random.nextInt(LATEST_MILLIS));
            for (Map.Entry<String, Opener> opener : openers.entrySet()) {
                outcomes.merge(
                        opener.getKey() + ": " + outcome(folder.resolve(opener.getKey()), opener.getValue()),
                        1,
                        Integer::sum);
            }
        }
        outcomes.forEach((outcome, count) -> System.out.println(outcome + " " + count));
    }

    private static void kill(Jdk jdk, Path folder, boolean recording, long millis) throws InterruptedException {
        List<String> flags = new ArrayList<>(Service.everything(
                jdk,
                folder,
                "heap=on,malloc-trace=" + folder.resolve("app.mt") + ",",
                ",methods=*Steps.*(),output={" + folder.resolve("app.trc") + ",128k}"));
        flags.addAll(List.of("-Xmx64m", "-XX:+PerfDisableSharedMem"));
        List<String> command = new ArrayList<>(Child.command(jdk, flags.toArray(String[]::new)));
        command.addAll(List.of("every 5 briefly deflaters 5 closed", "every 2 spike 300 3000"));
        try (Child child = Child.launch(command, Map.of());
                Child recorder = Service.tidemark("record", child.pid(), "-o", folder.resolve("app.jfr"))) {
            while (recording
                    && folder.resolve("app.jfr").toFile().length() == 0
                    && recorder.handle().isAlive()) {
                Thread.sleep(10);
            }
            Thread.sleep(millis);
            recorder.kill();
            child.kill();
        }
    }

    /** Anything but these outcomes is a failure, and leaves the files. */
    private static String outcome(Path file, Opener opener) throws IOException {
        if (!Files.exists(file)) {
            return "not made yet";
        }
        try {
            return opener.open(file) ? "opens" : "opens, with nothing in it yet";
        } catch (Problem refused) {
            if (!String.valueOf(refused.getMessage()).matches(".* (is empty|before it holds anything).*")) {
                throw refused;
            }
            return "killed while it was made, and says so";
        }
    }

    private static boolean report(Path file) throws IOException {
        History history = new FileLook(new NoJson(), List.of()).add(file).merged();
        Diagnosis.of(HistoryEvidence.of(history)).findings();
        return history.levels().rss() != null;
    }

    private static boolean mallocs(Path file) throws IOException {
        try (MallocTraceFile trace = MallocTraceFile.open(file)) {
            TraceCompiler compiler = new TraceCompiler(trace.about(), new Plan(window -> {}));
            long samples = compiler.finish(trace.play(compiler, share -> {})).samples();
            requireWhole(trace.notes());
            return samples > 0;
        }
    }

    private static boolean records(Path file) throws IOException {
        try (TraceFiles files = new TraceFiles()) {
            files.add(file);
            List<TraceLine> lines = new ArrayList<>();
            files.read(point -> true, lines::add);
            requireWhole(files.notes());
            return !lines.isEmpty();
        }
    }

    private static void requireWhole(List<String> notes) {
        if (notes.stream().anyMatch(note -> note.contains("damaged") || note.contains("truncated"))) {
            throw new IllegalStateException(notes.toString());
        }
    }

    private static final class NoJson implements FileLook.JsonReader {
        @Override
        public Snapshot snapshot(Path file, byte[] bytes) {
            throw new IllegalStateException(file + " is no snapshot");
        }

        @Override
        public Object tree(Path file, byte[] bytes) {
            throw new IllegalStateException(file + " is no JSON");
        }
    }
}
