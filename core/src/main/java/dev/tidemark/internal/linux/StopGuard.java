package dev.tidemark.internal.linux;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Resumes our own process if it is stopped, by Ctrl-Z or SIGSTOP, while a long answer is to be read. A JVM has one attach
 * listener, which waits for ever on a reader that does not read, and every jcmd would hang meanwhile. A stopped process
 * can do nothing about that, so a shell watches it.
 */
public final class StopGuard implements AutoCloseable {
    private static final String SCRIPT = """
        trap '' TSTP INT
        while sleep 0.2 && read -r stat </proc/$PPID/stat; do
            case ${stat##*) } in T*) kill -s CONT $PPID ;; esac
        done
        """;

    private static volatile boolean enabled;

    private final @Nullable Process shell;

    private StopGuard(@Nullable Process shell) {
        this.shell = shell;
    }

    /** Only the command calls this, since a program that uses the library would not expect to be resumed. */
    public static void enable() {
        enabled = true;
    }

    public static StopGuard start(boolean needed) {
        if (!enabled || !needed) {
            return new StopGuard(null);
        }
        try {
            return new StopGuard(new ProcessBuilder("/bin/sh", "-c", SCRIPT)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start());
        } catch (IOException noShell) {
            return new StopGuard(null);
        }
    }

    @Override
    public void close() {
        if (shell != null) {
            shell.destroy();
        }
    }
}
