package dev.tidemark.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A subject JVM that takes steps on command. Closing it kills it. */
public final class Child implements AutoCloseable {
    private static final String ENDED = "\0";
    private static final int PATIENCE_SECONDS = 120;

    private final Process process;
    private final PrintWriter input;
    private final BlockingQueue<String> output = new LinkedBlockingQueue<>();
    private final List<String> otherOutput = new ArrayList<>();

    private Child(Process process) {
        this.process = process;
        this.input = new PrintWriter(process.getOutputStream(), true, UTF_8);
        Thread reader = new Thread(() -> {
            try {
                process.inputReader(UTF_8).lines().forEach(output::add);
            } catch (UncheckedIOException killed) {
                output.add(killed.toString());
            }
            output.add(ENDED);
        });
        reader.setDaemon(true);
        reader.start();
    }

    /** The command line of a subject with the basic and native steps. */
    public static List<String> command(Jdk jdk, String... flags) {
        return command(
                jdk, List.of(flags), Checkout.SUBJECTS.resolve("classes").toString(), "dev.tidemark.subjects.Subject");
    }

    private static List<String> command(Jdk jdk, List<String> flags, String classPath, String main) {
        List<String> command = new ArrayList<>(
                List.of(jdk.tool("java").toString(), "-Dplanted=" + Checkout.SUBJECTS.resolve("libplanted.so")));
        command.addAll(flags);
        command.addAll(List.of("-cp", classPath, main));
        return command;
    }

    public static Child start(Jdk jdk, String... flags) {
        return start(command(jdk, flags), Map.of());
    }

    /** A subject that also has the steps of the real libraries. */
    public static Child withLibraries(Jdk jdk, String... flags) {
        return withLibraries(jdk, Map.of(), flags);
    }

    public static Child withLibraries(Jdk jdk, Map<String, String> environment, String... flags) {
        String classPath = Checkout.SUBJECTS.resolve("classes") + ":" + Checkout.LIBRARY_SUBJECTS.resolve("classes")
                + ":" + Checkout.LIBRARY_SUBJECTS + "/lib/*";
        return start(
                command(jdk, List.of(flags), classPath, "dev.tidemark.subjects.libraries.LibrarySubject"), environment);
    }

    public static Child start(List<String> command, Map<String, String> environment) {
        Child child = launch(command, environment);
        child.await("ready");
        return child;
    }

    /** Starts any program, and does not wait for it. */
    public static Child launch(List<String> command, Map<String, String> environment) {
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "MALLOC_ARENA_MAX"));
        builder.environment().putAll(environment);
        try {
            return new Child(builder.start());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    public long pid() {
        return process.pid();
    }

    public ProcessHandle handle() {
        return process.toHandle();
    }

    /** Runs one step, whose words are joined by spaces, and returns its figure. */
    public long step(Object... words) {
        input.println(Stream.of(words).map(String::valueOf).collect(Collectors.joining(" ")));
        return Long.parseLong(await("ok ").substring("ok ".length()));
    }

    /** Runs a step that gives text. */
    public String value(Object... words) {
        input.println(Stream.of(words).map(String::valueOf).collect(Collectors.joining(" ")));
        String value = await("value ").substring("value ".length());
        await("ok ");
        return value;
    }

    /** An attribute of one of its own MXBeans, or with dots an item of that. */
    public String bean(String name, String attribute) {
        return value("bean", URLEncoder.encode(name, UTF_8), attribute);
    }

    /** Whatever it has printed besides its answers, such as a thread dump. Asking proves that it still runs. */
    public String otherOutput() {
        step("ping");
        return String.join("\n", otherOutput);
    }

    /** What a program that has ended printed, besides its answers. */
    public String lastOutput() {
        return Stream.concat(otherOutput.stream(), output.stream().filter(line -> !line.equals(ENDED)))
                .collect(Collectors.joining("\n"));
    }

    /** Waits for it to end. */
    public int status() {
        return process.onExit()
                .orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS)
                .join()
                .exitValue();
    }

    /** Stands in for the kernel's OOM kill. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    public void signal(String name) {
        Run.of(List.of("sh", "-c", "kill -s " + name + " " + pid()), Map.of()).succeeded();
    }

    /** The next line that starts so. */
    public String await(String prefix) {
        try {
            while (true) {
                String line = output.poll(PATIENCE_SECONDS, TimeUnit.SECONDS);
                if (line == null || line.equals(ENDED)) {
                    close();
                    throw new IllegalStateException(
                            "the subject " + (line == null ? "hangs" : "ended") + "; it printed " + otherOutput);
                } else if (line.startsWith(prefix)) {
                    return line;
                }
                otherOutput.add(line);
            }
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
    }

    /** A JVM that is left to exit cleans up its files in {@code /tmp}, so that is tried first. */
    @Override
    public void close() {
        List<ProcessHandle> descendants = process.descendants().toList();
        input.close();
        process.onExit().completeOnTimeout(process, 1, TimeUnit.SECONDS).join();
        descendants.forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }
}
