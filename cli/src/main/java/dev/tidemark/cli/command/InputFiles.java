package dev.tidemark.cli.command;

import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.json.SavedJson;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.sources.files.FileLook;
import dev.tidemark.internal.sources.files.InputFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipException;

/** Opens the files that a command is given to read. */
public final class InputFiles {
    private static final int MAX_FILES = 2_000;

    private InputFiles() {}

    /** Reads all of them. {@code libraries} are the places in which to look for those of a core, as is any library among the files. */
    public static FileLook look(List<Path> given, List<Path> libraries) {
        Map<Boolean, List<Path>> files = given.stream()
                .flatMap(file -> withinFolder(file).stream())
                .collect(Collectors.partitioningBy(
                        file -> given.size() > 1 && file.toString().matches(".*\\.so(?:\\.\\d+)*")));
        List<Path> read = files.getOrDefault(false, List.of());
        if (read.size() > MAX_FILES) {
            throw new Problem("at most " + Sizes.count(MAX_FILES) + " files are read at once", "give fewer");
        }
        FileLook look = new FileLook(
                new SavedJson(),
                existing(Stream.concat(libraries.stream(), files.getOrDefault(true, List.of()).stream())
                        .toList()));
        (read.isEmpty() ? given : read).forEach(file -> read(file, look::add));
        return look;
    }

    static List<Path> existing(List<Path> places) {
        places.forEach(place -> read(place, Path::toRealPath));
        return places;
    }

    /** A JFR repository has a folder of chunks for each run. A copy of a cgroup may have its process's files beside its own. */
    static List<Path> withinFolder(Path given) {
        if (!Files.isDirectory(given)) {
            return List.of(given);
        }
        boolean cgroup = Files.isRegularFile(given.resolve("memory.stat"));
        String wanted = cgroup
                ? "memory\\.(?:stat|max|high|current|peak|events|pressure|swap\\.(?:max|current)|oom_control|(?:kmem\\.|max_)?usage_in_bytes|limit_in_bytes)|smaps|status"
                : ".*\\.jfr(?:\\.gz)?";
        List<Path> files = read(given, folder -> {
            try (Stream<Path> all = Files.walk(folder, cgroup ? 1 : 2, FileVisitOption.FOLLOW_LINKS)) {
                return all.filter(
                                file -> String.valueOf(file.getFileName()).matches(wanted) && Files.isRegularFile(file))
                        .limit(MAX_FILES + 1)
                        .sorted()
                        .toList();
            } catch (UncheckedIOException failure) {
                throw failure.getCause();
            }
        });
        if (files.isEmpty()) {
            throw new Problem(given + " is a folder with no JFR files, and no cgroup's", "name the files in it");
        }
        return files;
    }

    static <T> T read(Path file, InputFile.Reading<T> reading) {
        try {
            return reading.of(file);
        } catch (IOException failure) {
            throw new Problem(
                    "cannot read " + file + ": " + SavedFiles.reason(failure),
                    failure instanceof AccessDeniedException
                            ? "run as the user that wrote it"
                            : failure instanceof ZipException
                                    ? "copy it again, as binary"
                                    : "check its name, or see 'tidemark report --help' for what is read");
        }
    }
}
