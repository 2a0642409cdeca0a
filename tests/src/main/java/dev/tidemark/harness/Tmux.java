package dev.tidemark.harness;

import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** A terminal with a shell in it, on a tmux server of its own. */
public final class Tmux implements AutoCloseable {
    private final String socket = "tidemark-" + UUID.randomUUID();

    public Tmux(int columns, int rows) {
        run(
                "-u",
                "-f",
                "/dev/null",
                "new-session",
                "-d",
                "-x",
                columns,
                "-y",
                rows,
                "env LC_ALL=C.UTF-8 NO_COLOR= PS1= sh");
    }

    private String run(Object... arguments) {
        return Run.of(
                        Stream.concat(Stream.of("tmux", "-L", socket), Stream.of(arguments))
                                .map(String::valueOf)
                                .toList(),
                        Map.of("TMUX", ""))
                .succeeded()
                .out();
    }

    /** Runs a command line in the shell. {@code $T} is the launcher. */
    public void enter(String line) {
        run("send-keys", "-l", "T='" + Checkout.LAUNCHER + "'; " + line);
        press("Enter");
    }

    /** By tmux's names, such as {@code q}, {@code Down} or {@code C-c}. */
    public void press(String... keys) {
        Stream.of(keys).forEach(key -> run("send-keys", key));
    }

    public void resize(int columns, int rows) {
        run("resize-window", "-x", columns, "-y", rows);
    }

    public String screen() {
        return run("capture-pane", "-p");
    }

    /** One of tmux's formats, such as {@code #{alternate_on}}. */
    public String state(String format) {
        return run("display-message", "-p", format).strip();
    }

    /** The program that the shell is running. */
    public ProcessHandle program() {
        return shell().flatMap(shell -> shell.children().findFirst()).orElseThrow();
    }

    private Optional<ProcessHandle> shell() {
        return ProcessHandle.of(Long.parseLong(state("#{pane_pid}")));
    }

    @Override
    public void close() {
        shell().ifPresent(shell -> shell.descendants().forEach(ProcessHandle::destroyForcibly));
        run("kill-server");
    }
}
