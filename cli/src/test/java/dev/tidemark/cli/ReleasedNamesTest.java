package dev.tidemark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.cli.common.Ids;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The names that programs read from a release are still there: JSON fields by the class that writes them, the values that
 * are a contract, metrics with their labels, and events with their fields. {@code compat/freeze} adds those of a new one.
 */
class ReleasedNamesTest {
    private static final Path OUTPUT = Path.of("src/main/java/dev/tidemark/cli/output");

    /** Many are only written in conditions that a test cannot bring about, so they are taken from the source. */
    private static Stream<String> inSource(Path file, String kind, String pattern) {
        try {
            return Pattern.compile(pattern)
                    .matcher(Files.readString(file))
                    .results()
                    .map(found -> kind + " " + found.group(1));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static List<String> fields() throws IOException {
        try (Stream<Path> files = Files.list(OUTPUT)) {
            return files.flatMap(file -> {
                        String name = file.getFileName().toString().replace(".java", "");
                        return name.matches(".*Json|.*Output|Result|TraceLines")
                                ? inSource(
                                        file, "field " + name, "\\.(?:put|putAll|write\\w*Field\\w*)\\(\\s*\"(\\w+)\"")
                                : Stream.empty();
                    })
                    .toList();
        }
    }

    private static Stream<String> values() {
        return Stream.<Enum<?>[]>of(Kind.values(), Basis.values(), Verdict.values())
                .flatMap(Stream::of)
                .map(value -> "value " + value.getDeclaringClass().getSimpleName() + " " + Ids.of(value));
    }

    private static Stream<String> metrics() {
        Path source = OUTPUT.resolve("Metrics.java");
        return Stream.concat(
                inSource(source, "metric", "\"((?:tidemark|jvm)_\\w+)\""),
                inSource(source, "label", "(?:\\.add\\(|\\n +)\"([a-z]+)\","));
    }

    private static Stream<String> agentEvents() {
        return Stream.of("Events.java", "trace/JfrForwarder.java")
                .flatMap(file -> inSource(
                        Path.of("../agent/src/main/java/dev/tidemark/agent", file),
                        "agent event",
                        "@Name\\(\"([\\w.]+)\""));
    }

    private static List<String> recordedEvents() throws ReflectiveOperationException {
        List<String> names = new ArrayList<>();
        for (Object kind :
                Class.forName("dev.tidemark.internal.recording.jfr.EventKind").getEnumConstants()) {
            for (Object field : (List<?>) member(kind, "fields")) {
                names.add("event " + member(kind, "typeName") + " " + member(field, "name") + " "
                        + member(field, "form"));
            }
        }
        return names;
    }

    private static Object member(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }

    @Test
    void noneHasGone() throws IOException, ReflectiveOperationException {
        List<String> now = Stream.of(fields().stream(), values(), metrics(), agentEvents(), recordedEvents().stream())
                .flatMap(names -> names)
                .distinct()
                .sorted()
                .toList();
        Files.write(Path.of("target/names.txt"), now);
        assertThat(now).containsAll(Files.readAllLines(Path.of("../compat/names.txt")));
    }
}
