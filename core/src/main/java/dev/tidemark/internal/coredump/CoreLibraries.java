package dev.tidemark.internal.coredump;

import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Bytes;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.tracker.Owner;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds on this machine the files whose unchanged pages a core leaves out. A core has the first page of each library, with its build id,
 * and a file is only taken if that page is the same.
 */
public final class CoreLibraries implements Closeable {
    private static final int FOLDERS_DEEP = 6;
    private static final int MAX_FILES = 200_000;
    private static final int PT_NOTE = 4;
    private static final int GNU_BUILD_ID = 3;

    private final AddressSpace space;
    private final Bytes memory;
    private final List<Path> places;
    private final Map<String, Optional<FileChannel>> files = new HashMap<>();
    private final Map<String, Path> found = new HashMap<>();
    private final Map<String, Path> rejected = new HashMap<>();
    private @Nullable Map<String, List<Path>> given;

    /** Each of the {@code places} is a library, or a folder that has some, such as a JDK or the root of an image. */
    CoreLibraries(AddressSpace space, Bytes memory, List<Path> places) {
        this.space = space;
        this.memory = memory;
        this.places = List.copyOf(places);
    }

    boolean read(Mapping mapping, long address, ByteBuffer into) {
        Optional<FileChannel> file = file(mapping);
        try {
            return file.isPresent() && file.get().read(into, mapping.offset() + address - mapping.start()) > 0;
        } catch (IOException unreadable) {
            return false;
        }
    }

    private Optional<FileChannel> file(Mapping mapping) {
        Optional<FileChannel> file = files.get(mapping.path());
        if (file == null) {
            file = open(mapping);
            files.put(mapping.path(), file);
        }
        return file;
    }

    /** The file that stands in for a library, if one was needed and found. */
    public Optional<Path> standIn(Mapping mapping) {
        return Optional.ofNullable(found.get(mapping.path()));
    }

    /** A file of that name which turned out to be of another build. */
    public Optional<Path> otherBuild(Mapping mapping) {
        return Optional.ofNullable(rejected.get(mapping.path()));
    }

    private Optional<FileChannel> open(Mapping mapping) {
        if (mapping.classArchive()) {
            // An archive has no page to check it by, so it is taken from beside the JVM that it was beside.
            return space.first(other -> other.fileName().equals(Owner.JVM)
                            && mapping.path().equals(other.path().replace(Owner.JVM, mapping.fileName())))
                    .filter(jvm -> file(jvm).isPresent())
                    .flatMap(this::standIn)
                    .flatMap(jvm -> channel(jvm.resolveSibling(mapping.fileName())));
        }
        ByteBuffer expected = firstPage(mapping);
        for (Path candidate : expected.limit() < PAGE ? List.<Path>of() : candidates(mapping)) {
            ByteBuffer actual = firstPage(candidate);
            boolean same = buildId(expected)
                    .map(id -> buildId(actual).equals(Optional.of(id)))
                    .orElse(actual.equals(expected));
            if (same) {
                found.put(mapping.path(), candidate);
                return channel(candidate);
            }
            rejected.putIfAbsent(mapping.path(), candidate);
        }
        return Optional.empty();
    }

    private List<Path> candidates(Mapping mapping) {
        if (given == null) {
            given = places.stream()
                    .flatMap(CoreLibraries::within)
                    .collect(Collectors.groupingBy(file -> String.valueOf(file.getFileName())));
        }
        Stream<String> jdks = Stream.concat(
                Stream.ofNullable(System.getenv("JAVA_HOME")),
                Stream.of(Objects.requireNonNullElse(new File("/usr/lib/jvm").listFiles(), new File[0]))
                        .map(File::toString));
        Stream<String> usual = mapping.fileName().equals(Owner.JVM)
                ? jdks.flatMap(home -> Stream.of("/lib", "/jre/lib/amd64", "/jre/lib/aarch64")
                        .map(lib -> home + lib + "/server/" + Owner.JVM))
                : Stream.of();
        return Stream.concat(
                        given.getOrDefault(mapping.fileName(), List.of()).stream()
                                .map(Path::toFile),
                        Stream.concat(Stream.of(mapping.path()), usual).map(File::new))
                .filter(File::isFile)
                .map(File::toPath)
                .toList();
    }

    private static Stream<Path> within(Path place) {
        List<Path> files = new ArrayList<>();
        List<File> level = List.of(place.toFile());
        for (int depth = 0; depth <= FOLDERS_DEEP; depth++) {
            level.stream()
                    .filter(file -> file.getName().contains(".so"))
                    .map(File::toPath)
                    .forEach(files::add);
            level = level.stream()
                    .flatMap(folder -> Stream.of(Objects.requireNonNullElse(folder.listFiles(), new File[0])))
                    .limit(MAX_FILES)
                    .toList();
        }
        return files.stream();
    }

    private static Optional<FileChannel> channel(Path file) {
        try {
            return Files.isRegularFile(file) ? Optional.of(FileChannel.open(file)) : Optional.empty();
        } catch (IOException unreadable) {
            return Optional.empty();
        }
    }

    private ByteBuffer firstPage(Mapping mapping) {
        ByteBuffer page = ByteBuffer.allocate(PAGE);
        space.first(each -> each.path().equals(mapping.path()) && each.offset() == 0)
                .ifPresent(first -> memory.read(first.start(), page));
        return page.flip();
    }

    private static ByteBuffer firstPage(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            return ByteBuffer.wrap(in.readNBytes(PAGE));
        } catch (IOException unreadable) {
            return ByteBuffer.allocate(0);
        }
    }

    /** That of the library in the core. */
    public Optional<String> buildId(Mapping mapping) {
        return buildId(firstPage(mapping));
    }

    public static Optional<String> buildId(Path library) {
        return buildId(firstPage(library));
    }

    /** Linkers put the note in the first page, for this very purpose. */
    private static Optional<String> buildId(ByteBuffer start) {
        ByteBuffer page = start.duplicate().order(ByteOrder.LITTLE_ENDIAN);
        try {
            for (int i = 0; i < page.getChar(56); i++) {
                int header = page.getInt(32) + 56 * i;
                long end = page.getInt(header) == PT_NOTE
                        ? Math.min(PAGE, page.getLong(header + 8) + page.getLong(header + 32))
                        : 0;
                for (int at = Math.max(0, page.getInt(header + 8));
                        at + 16 <= end;
                        at += 12
                                + (int) Sizes.alignUp(page.getChar(at), 4)
                                + (int) Sizes.alignUp(page.getChar(at + 4), 4)) {
                    if (page.getInt(at + 8) == GNU_BUILD_ID && page.getInt(at) == 4) {
                        byte[] id = new byte[Math.min(64, page.getChar(at + 4))];
                        page.get(at + 16, id);
                        return Optional.of(HexFormat.of().formatHex(id));
                    }
                }
            }
            return Optional.empty();
        } catch (IndexOutOfBoundsException notInThePage) {
            return Optional.empty();
        }
    }

    @Override
    public void close() throws IOException {
        for (Optional<FileChannel> file : files.values()) {
            if (file.isPresent()) {
                file.get().close();
            }
        }
    }
}
