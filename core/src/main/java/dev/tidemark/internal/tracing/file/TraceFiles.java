package dev.tidemark.internal.tracing.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.tracing.Component;
import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.TraceLine;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the files of {@code trace}: definitions, properties and records. */
public final class TraceFiles implements Closeable {
    private static final int MAX_TEXT = 16 << 20;
    private static final int MAX_DEPTH = 16;
    private static final int MAX_FILES = 2000;

    private final TraceReader reader = new TraceReader();

    public void add(Path file) throws IOException {
        reader.add(file);
    }

    public List<Component> components() {
        return reader.definitions().stream().collect(Collectors.groupingBy(Definition::component)).entrySet().stream()
                .map(each -> new Component(each.getKey(), each.getValue(), false))
                .toList();
    }

    /** Reads the records in time order, until {@code lines} returns false. */
    public void read(Predicate<Definition> wanted, Predicate<TraceLine> lines) throws IOException {
        reader.read(wanted, lines);
    }

    public List<String> notes() {
        return reader.notes();
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }

    public static String text(Path file) {
        try (InputStream in = new FileInputStream(file.toFile())) {
            byte[] bytes = in.readNBytes(MAX_TEXT + 1);
            if (bytes.length > MAX_TEXT) {
                throw new Problem(
                        file + " is over the " + Sizes.of(MAX_TEXT) + " that are read",
                        "check that it is the right file");
            }
            return new String(bytes, UTF_8);
        } catch (IOException failure) {
            throw new Problem("cannot read " + failure.getMessage(), "check its name");
        }
    }

    /**
     * Reads OpenJ9's definitions in a file or under a folder, by name. A {@code .tdf} file goes before a {@code .dat},
     * which says less.
     */
    public static List<Component> definitions(Path place) {
        List<Path> files;
        try (Stream<Path> all = Files.walk(place.toRealPath(), MAX_DEPTH)) {
            files = all.filter(file -> !Files.isDirectory(place)
                            || (Files.isRegularFile(file)
                                    && file.toString().matches("(?si).*(\\.tdf|TraceFormat\\.dat)")))
                    .limit(MAX_FILES + 1)
                    .sorted(Comparator.comparing(TraceFiles::isFormats).thenComparing(Comparator.naturalOrder()))
                    .toList();
        } catch (IOException | UncheckedIOException failure) {
            throw new Problem("cannot read " + place, "give a folder with .tdf files, or J9TraceFormat.dat");
        }
        if (files.isEmpty() || files.size() > MAX_FILES) {
            throw new Problem(
                    place + " has " + (files.isEmpty() ? "no" : "over " + Sizes.count(MAX_FILES))
                            + " .tdf or TraceFormat.dat files",
                    "give OpenJ9's sources, or the lib folder of its JDK");
        }
        Map<String, Component> components = new TreeMap<>();
        for (Path file : files) {
            String name = file.toString();
            (isFormats(file) ? TdfText.formats(name, text(file)) : TdfText.definitions(name, text(file)))
                    .forEach(component -> components.putIfAbsent(component.name(), component));
        }
        return List.copyOf(components.values());
    }

    private static boolean isFormats(Path file) {
        return file.toString().toLowerCase(Locale.ROOT).endsWith(".dat");
    }
}
