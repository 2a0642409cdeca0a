package dev.tidemark.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jline.utils.Signals;

/** The program that {@code run} starts, with our streams, our signals, and the environment that we were given. */
final class Program {
    /** The launcher gives the environment here, in hex. */
    private static final String ENVIRONMENT = "/proc/self/fd/9";

    private Program() {}

    static boolean isJava(List<String> command) {
        return command.get(0).matches("(?s)(.*/)?java");
    }

    static Map<String, String> environment() throws IOException {

        try (InputStream in = new BufferedInputStream(new FileInputStream(ENVIRONMENT))) {
            String hex = new String(in.readAllBytes(), UTF_8).replaceAll("\\s", "");
            return Proc.variables(new String(HexFormat.of().parseHex(hex), UTF_8));
        }
    }

    static Process start(List<String> command, Map<String, String> variables) {
        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        // A variable that is left as it is keeps its bytes, whatever their encoding.
        builder.environment().keySet().retainAll(variables.keySet());
        variables.forEach((name, value) -> {
            if (!value.equals(builder.environment().get(name))) {
                builder.environment().put(name, value);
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

    /** A terminal sends its Ctrl-C to the program too. */
    private static boolean inForeground() {
        return Proc.self().stat().orElseThrow().foreground();
    }

    private static void pass(String signal, Process program) {
        if (signal.equals("TERM")) {
            program.toHandle().destroy();
        } else if (!signal.equals("INT") || !inForeground()) {
            Proc.find(program.pid()).filter(process -> program.isAlive()).ifPresent(process -> process.signal(signal));
        }
    }
}
