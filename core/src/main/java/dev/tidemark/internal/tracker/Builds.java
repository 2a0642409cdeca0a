package dev.tidemark.internal.tracker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.tidemark.internal.base.Problem;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The builds of the tracker that we have. Which platform one is for is read from the file. */
public record Builds(Path folder) {
    private static final int MACHINE_AT = 18;
    private static final Map<String, Integer> MACHINES = Map.of("amd64", 62, "aarch64", 183);

    /** Every process here has the machine's architecture, but a container may have another libc. */
    public Path forLibc(boolean musl) {
        return find("tracker", "libtidemark.*\\.so", musl);
    }

    /** The agent of {@code --open}. */
    public Path opener(boolean musl) {
        return find("agent of --open", "tidemark-opener.*\\.so", musl);
    }

    public Path player() {
        return find("player", "tidemark-player.*", false);
    }

    private Path find(String what, String pattern, boolean musl) {
        String arch = System.getProperty("os.arch");
        return Stream.of(Objects.requireNonNullElse(folder.toFile().listFiles(), new File[0]))
                .filter(file -> file.getName().matches(pattern))
                .map(File::toPath)
                .sorted()
                .filter(file -> fits(file, MACHINES.getOrDefault(arch, -1), musl))
                .findFirst()
                .orElseThrow(() -> new Problem(
                        "the " + what + " is not built for " + arch + " with " + (musl ? "musl" : "glibc") + ": "
                                + folder + " has none",
                        "use a release, or in a checkout install gcc and run 'mvn package"
                                + (musl ? " -Prelease'" : "'")));
    }

    private static boolean fits(Path file, int machine, boolean musl) {
        try {
            String bytes = Files.readString(file, ISO_8859_1);
            return bytes.length() > MACHINE_AT
                    && bytes.charAt(MACHINE_AT) == machine
                    && bytes.contains("\0libc.so.6\0") != musl;
        } catch (IOException unreadable) {
            return false;
        }
    }
}
