package dev.tidemark.agent.trace.buffer;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.tracing.options.TraceOption;
import dev.tidemark.internal.tracing.options.Xtrace;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Takes full blocks into the file of {@code output}, or into its generations in turn. Callers hold the store's lock.
 */
final class Archive implements Closeable {
    private final List<Path> paths;
    private final long size;
    private final byte[] header;
    private final List<byte[]> dictionary;
    private BlockFile file;
    private int generation;

    /** {@code dictionary} is the store's own list, with which each generation starts. */
    Archive(List<Path> paths, long size, byte[] header, List<byte[]> dictionary) throws IOException {
        this.paths = paths;
        // A file on a tmpfs is memory, and counts against the container's limit.
        boolean inMemory = Files.getFileStore(
                        Objects.requireNonNull(paths.get(0).getParent()))
                .type()
                .equals("tmpfs");
        this.size = size > 0 ? size : inMemory ? 64 * MIB : Xtrace.MAX_FILE;
        this.header = header;
        this.dictionary = dictionary;
        this.file = new BlockFile(paths.get(0), this.size, header);
    }

    static List<Path> paths(TraceOption.OutputFile output) {
        LocalDateTime now = LocalDateTime.now(ZoneOffset.UTC);
        String name = output.pattern()
                .replace("%p", String.valueOf(ProcessHandle.current().pid()))
                .replace("%d", now.format(DateTimeFormatter.BASIC_ISO_DATE))
                .replace("%t", now.format(DateTimeFormatter.ofPattern("HHmmss", Locale.ROOT)));
        if (output.generations() == 1) {
            return List.of(Path.of(name).toAbsolutePath());
        }
        // The rings come last, in a file of their own, since a mapping cannot move.
        int mark = name.lastIndexOf('#');
        return Stream.concat(
                        IntStream.range(0, output.generations())
                                .mapToObj(i -> Integer.toString(i, 36).toUpperCase(Locale.ROOT)),
                        Stream.of("live"))
                .map(word -> Path.of(name.substring(0, mark) + word + name.substring(mark + 1))
                        .toAbsolutePath())
                .toList();
    }

    BlockFile file() {
        return file;
    }

    List<Path> paths() {
        return paths;
    }

    void add(byte[] block) throws IOException {
        if (paths.size() > 1 && file.isFull()) {
            file.close();
            Path next = paths.get(++generation % paths.size());
            if (generation >= paths.size()) {
                Files.deleteIfExists(next);
            }
            file = new BlockFile(next, size, header);
            file.define(dictionary);
        }
        file.copy(block);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
