package dev.tidemark.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The kernel's own figures, as an oracle. */
public final class Kernel {
    public static final long KIB = 1024;
    public static final long MIB = 1024 * KIB;
    public static final long GIB = 1024 * MIB;

    private Kernel() {}

    public static long rss(long pid) {
        return kilobytes(pid, "status", "VmRSS:");
    }

    public static int descriptors(long pid) {
        return Objects.requireNonNullElse(new File("/proc/" + pid + "/fd").list(), new String[0]).length;
    }

    public static List<String> threadNames(long pid) {
        List<String> names = new ArrayList<>();
        for (File task : Objects.requireNonNullElse(new File("/proc/" + pid + "/task").listFiles(), new File[0])) {
            try {
                names.add(Files.readString(task.toPath().resolve("comm")).strip());
            } catch (IOException ended) {
                names.add("");
            }
        }
        return names;
    }

    /** The CPU time of the live threads whose names match. */
    public static Duration cpu(long pid, String names) {
        long nanos = 0;
        for (File task : Objects.requireNonNullElse(new File("/proc/" + pid + "/task").listFiles(), new File[0])) {
            try {
                if (Files.readString(task.toPath().resolve("comm")).strip().matches(names)) {
                    String times = Files.readString(task.toPath().resolve("schedstat"));
                    nanos += Long.parseLong(times.substring(0, times.indexOf(' ')));
                }
            } catch (IOException ended) {
                // It is no longer one of them.
            }
        }
        return Duration.ofNanos(nanos);
    }

    /** The user and system time of a process or thread, by its folder in {@code /proc}. */
    public static Duration cpu(String folder) {
        try {
            String stat = Files.readString(Path.of("/proc", folder, "stat"), ISO_8859_1);
            String[] fields = stat.substring(stat.lastIndexOf(") ") + 2).split(" ");
            return Duration.ofMillis(10 * (Long.parseLong(fields[11]) + Long.parseLong(fields[12])));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** The resident bytes of all mappings whose file has this name. */
    public static long mapped(long pid, String fileName) {
        try {
            return KIB
                    * Pattern.compile("/" + Pattern.quote(fileName) + "\n(?s:.*?)\nRss: +(\\d+)")
                            .matcher(Files.readString(Path.of("/proc/" + pid, "smaps")))
                            .results()
                            .map(mapping -> Long.parseLong(mapping.group(1)))
                            .reduce(Long::sum)
                            .orElseThrow();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** A field of a file in {@code /proc/PID}, in bytes. */
    public static long kilobytes(long pid, String file, String field) {
        try (Stream<String> lines = Files.lines(Path.of("/proc/" + pid, file))) {
            return KIB
                    * Long.parseLong(lines.filter(line -> line.startsWith(field))
                            .findFirst()
                            .orElseThrow()
                            .replaceAll("\\D", ""));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
