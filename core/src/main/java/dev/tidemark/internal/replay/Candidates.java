package dev.tidemark.internal.replay;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The allocators that a trace is replayed against. */
public final class Candidates {
    private static final int TRIM_MILLIS = 5_000;
    private static final int MAX_MAJOR_VERSION = 20;
    private static final Pattern OWN = Pattern.compile("([\\w.+-]{1,40})=([^=]*?)((?:[\\s,]+[A-Z_][A-Z0-9_]*=.*)?)");
    private static final Pattern SETTING = Pattern.compile("[\\s,]+(?=[A-Z_][A-Z0-9_]*=)");

    private Candidates() {}

    /**
     * Lists the standard candidates, with the one that changes the least first. The libraries are looked for in
     * {@code folder}, or else where systems keep them.
     */
    public static List<Candidate> standard(@Nullable Path folder) {
        String triplet = ("aarch64".equals(System.getProperty("os.arch")) ? "aarch64" : "x86_64") + "-linux-gnu";
        List<Path> folders = folder != null
                ? List.of(folder.toAbsolutePath())
                : Stream.of("/usr/lib/" + triplet, "/usr/lib64", "/usr/lib", "/usr/local/lib")
                        .map(Path::of)
                        .toList();
        Map<String, String> none = Map.of();
        return List.of(
                new Candidate(Candidate.SYSTEM, "", none, 0, ""),
                new Candidate("glibc-2-arenas", "", Map.of("MALLOC_ARENA_MAX", "2"), 0, ""),
                new Candidate("glibc-mmap-128k", "", Map.of("MALLOC_MMAP_THRESHOLD_", "131072"), 0, ""),
                new Candidate("glibc-trim", "", none, TRIM_MILLIS, ""),
                find(folders, "jemalloc", "libjemalloc.so", "libjemalloc2", none),
                find(
                        folders,
                        "jemalloc-background",
                        "libjemalloc.so",
                        "libjemalloc2",
                        Map.of("MALLOC_CONF", "background_thread:true")),
                find(folders, "mimalloc", "libmimalloc.so", "libmimalloc3 (libmimalloc2.0 on Debian 12)", none),
                find(
                        folders,
                        "tcmalloc",
                        "libtcmalloc_minimal.so",
                        "libtcmalloc-minimal4t64 (libtcmalloc-minimal4 on Debian 12)",
                        none));
    }

    private static Candidate find(
            List<Path> folders, String name, String file, String debian, Map<String, String> settings) {
        return folders.stream()
                .flatMap(folder -> newest(folder, file).stream())
                .findFirst()
                .map(library -> new Candidate(name, library.toString(), settings, 0, ""))
                .orElseGet(() ->
                        new Candidate(name, "", settings, 0, file + " is missing; on Debian, apt install " + debian));
    }

    /**
     * Finds a library by the name that programs load, such as {@code libmimalloc.so.3}, which outlasts an update of the
     * package.
     */
    private static Optional<Path> newest(Path folder, String file) {
        return IntStream.iterate(MAX_MAJOR_VERSION, version -> version >= -1, version -> version - 1)
                .mapToObj(version -> folder.resolve(version < 0 ? file : file + "." + version))
                .filter(Files::isRegularFile)
                .findFirst();
    }

    /** Parses {@code name=lib.so VARIABLE=value ...}, where {@code glibc} may stand for the library. */
    public static Candidate parse(String text) {
        Matcher own = OWN.matcher(text.strip());
        if (!own.matches() || own.group(2).isEmpty()) {
            throw new IllegalArgumentException("'" + text + "' is not 'NAME=LIBRARY [VARIABLE=VALUE ...]'");
        }
        Map<String, String> settings = new LinkedHashMap<>();
        SETTING.splitAsStream(own.group(3))
                .filter(setting -> !setting.isEmpty())
                .forEach(setting -> settings.put(
                        setting.substring(0, setting.indexOf('=')), setting.substring(setting.indexOf('=') + 1)));
        if (settings.containsKey("LD_PRELOAD")) {
            throw new IllegalArgumentException("'" + text + "' sets LD_PRELOAD, which its LIBRARY stands for");
        } else if (own.group(2).equals(Candidate.SYSTEM)) {
            return new Candidate(own.group(1), "", settings, 0, "");
        }
        Path library = Path.of(own.group(2)).toAbsolutePath().normalize();
        if (library.toString().matches(".*[\\s:].*")) {
            throw new IllegalArgumentException(
                    "the loader cannot take '" + library + "', which has a space or a colon");
        }
        return Files.isRegularFile(library)
                ? new Candidate(own.group(1), library.toString(), settings, 0, "")
                : new Candidate(own.group(1), "", settings, 0, library + " is missing; check its path");
    }
}
