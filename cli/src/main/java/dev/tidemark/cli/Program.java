package dev.tidemark.cli;

import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.model.Problem;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jline.utils.Signals;

/** The program that {@code run} starts, with our streams, our signals, and the environment that we were given. */
final class Program {
    /** The launcher keeps what it changes under this prefix. The value starts with = if the variable was set. */
    private static final String KEPT = "TIDEMARK_KEPT_";

    private Program() {}

    static Process start(List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        Map<String, String> environment = builder.environment();
        System.getenv().forEach((name, value) -> {
            if (name.startsWith(KEPT)) {
                environment.remove(name);
                environment.compute(
                        name.substring(KEPT.length()), (original, ours) -> value.isEmpty() ? null : value.substring(1));
            }
        });
        CompletableFuture<Process> started = new CompletableFuture<>();
        for (String signal : List.of("TERM", "INT", "HUP", "USR1")) {
            Signals.register(signal, () -> pass(signal, started.join()));
        }
        try {
            started.complete(builder.start());
            return started.join();
        } catch (IOException failure) {
            throw new Problem(
                    "cannot start " + command.get(0) + ": "
                            + String.valueOf(failure.getMessage()).replaceFirst(".*(?:error=\\d+,|error: \\d+) ", ""),
                    "give the path of a java, or put one on PATH");
        }
    }

    private static void pass(String signal, Process program) {
        if (signal.equals("TERM")) {
            program.toHandle().destroy();
        } else {
            Proc.find(program.pid()).filter(process -> program.isAlive()).ifPresent(process -> process.signal(signal));
        }
    }
}
