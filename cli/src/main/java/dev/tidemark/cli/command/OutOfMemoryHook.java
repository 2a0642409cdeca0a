package dev.tidemark.cli.command;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Makes a JVM that {@code run} starts wait at its first {@code OutOfMemoryError}, until its heap has been walked. Once the error
 * is thrown, the stack unwinds and the process may end, and with them goes the holder.
 */
final class OutOfMemoryHook {
    /** The JVM waits for 30 seconds at most, and not at all once Tidemark is gone. */
    private static final String SCRIPT = """
            : >"$1"
            tries=300
            while [ -e "$1" ] && [ $((tries -= 1)) -gt 0 ] && kill -0 "$2" 2>/dev/null; do sleep 0.1; done
            """;

    private final Path script;
    private final Path flag;

    OutOfMemoryHook(Scratch scratch) throws IOException {
        this.script = Files.writeString(scratch.file("tidemark-walks-the-heap"), SCRIPT);
        this.flag = scratch.file("out-of-memory");
    }

    /** The file that the JVM makes, and then waits to see removed. */
    Path flag() {
        return flag;
    }

    /** The JVM hands the command to a shell, so there is no option if the folder's name would mean something there. */
    Optional<String> option() {
        return Optional.of("-XX:OnOutOfMemoryError=/bin/sh " + script + " " + flag + " "
                        + ProcessHandle.current().pid())
                .filter(option -> script.toString().matches("[\\w/.@+-]+"));
    }
}
