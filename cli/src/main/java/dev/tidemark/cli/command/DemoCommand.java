package dev.tidemark.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cli.common.Answer;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.Options;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code tidemark demo}. */
@Command(name = "demo", description = "Start a sample JVM with a planted fault, and explain it.")
public final class DemoCommand implements Callable<Integer> {
    /** Each is a step of the subject program, and what it does in the user's words. */
    enum Fault {
        gzip("deflaters 1000 kept", "finishes 1,000 gzip streams and never closes them"),
        retained("retained-buffers 300", "frees nearly all of 300 MiB of direct buffers"),
        threads("executors 600 kept", "starts an executor for each of 600 requests and never shuts one down"),
        classes("loaders 1500 kept", "defines a class in a new loader for each of 1,500 requests");

        private final String step;
        private final String story;

        Fault(String step, String story) {
            this.step = step;
            this.story = story;
        }
    }

    @Spec
    CommandSpec spec = CommandSpec.create();

    @Parameters(arity = "0..1", paramLabel = "FAULT", description = "One of ${COMPLETION-CANDIDATES} (default: gzip).")
    Fault fault = Fault.gzip;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Notes.print(spec, "Starting a JVM that " + fault.story + ". Tidemark is not told that.");
        ProcessBuilder builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx128m",
                "-XX:MaxDirectMemorySize=512m",
                "-cp",
                System.getProperty("java.class.path"),
                "dev.tidemark.subjects.Subject",
                fault.step);
        // The launcher set this for our own JVM.
        builder.environment().remove("MALLOC_ARENA_MAX");
        Process subject = builder.redirectError(ProcessBuilder.Redirect.DISCARD).start();
        // The subject ends when its input closes, so it cannot outlive us.
        try (BufferedReader output = subject.inputReader(UTF_8)) {
            if (output.lines().noneMatch("ready"::equals)) {
                throw new Problem(
                        "the sample JVM ended before it was ready",
                        "it needs about 500 MiB and 700 threads, so check the limits here");
            }
            Options options = new Options(true, true, Options.HOLDERS_BUDGET, Environment.cgroup());
            Proc process = Jvms.resolve(String.valueOf(subject.pid()));
            Looks looks =
                    new Looks(spec.commandLine().getOut(), spec.commandLine().getErr());
            Answer answer = looks.look(process, options, false, memory -> Looks.answer(memory, null, null));
            looks.print(answer, json, false);
        } finally {
            subject.getOutputStream().close();
            if (!subject.waitFor(5, TimeUnit.SECONDS)) {
                subject.destroyForcibly();
            }
        }
        Notes.print(spec, "The sample JVM has ended. For your own: tidemark ps, then tidemark memory PID.");
        return 0;
    }
}
