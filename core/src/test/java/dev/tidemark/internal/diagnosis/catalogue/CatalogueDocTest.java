package dev.tidemark.internal.diagnosis.catalogue;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the manual and the list of cases to the code. */
class CatalogueDocTest {
    @Test
    void theManualHasEveryEntry() throws IOException {
        String table =
                Entries.ALL.stream().map(CatalogueDocTest::row).collect(joining("\n", "|---|---|---|---|\n", "\n\n"));
        Path generated = Files.writeString(Path.of("target/catalogue.md"), table);
        assertThat(Files.readString(Path.of("../docs/catalogue.md")).contains(table))
                .as("docs/catalogue.md has the table that is in " + generated.toAbsolutePath())
                .isTrue();
    }

    /** The other labels are ways to learn more, or to fail more gently. */
    @Test
    void everyRemedyHasATwin() throws IOException {
        List<String> tried = Files.readAllLines(Path.of("../subjects/cases/cases.txt")).stream()
                .filter(line -> line.startsWith("+ "))
                .map(line -> line.split(" \\| ")[1])
                .toList();
        Stream<Entry> runtime = Stream.of(
                RuntimeEntries.THREADS,
                RuntimeEntries.DEEP_STACKS,
                RuntimeEntries.CLASSES,
                RuntimeEntries.MAPPINGS,
                RuntimeEntries.SHARED_MEMORY,
                RuntimeEntries.DESCRIPTORS,
                RuntimeEntries.JNI_REFERENCES,
                RuntimeEntries.SYMBOLS,
                RuntimeEntries.ENDED_THREADS,
                RuntimeEntries.LIBRARY_COPIES,
                RuntimeEntries.FILES_IN_MEMORY);
        assertThat(Stream.concat(Entries.ALL.stream(), runtime)
                        .flatMap(entry -> entry.remedies().stream())
                        .map(Remedy::text))
                .allMatch(text -> text.matches("[A-Z][\\w' ]+: .*"), "starts with a label")
                .filteredOn(text -> !text.matches("(Who|Check|Code|Guard): .*"))
                .allMatch(text -> tried.stream().anyMatch(text::contains), "has the words of a twin");
    }

    private static String row(Entry entry) {
        Signs signs = entry.signs();
        String known = Stream.of(
                        !signs.frames().isEmpty()
                                        || !signs.methods().isEmpty()
                                        || !signs.libraries().isEmpty()
                                ? "stack"
                                : "",
                        signs.blocks().isEmpty() ? "" : "block sizes",
                        signs.classes().isEmpty() ? "" : "classes",
                        signs.loaders().isEmpty() ? "" : "class loaders",
                        signs.threads().isEmpty() ? "" : "threads",
                        signs.files().isEmpty() ? "" : "mapped files")
                .filter(sign -> !sign.isEmpty())
                .collect(joining(", "));
        String advice = entry.remedies().stream()
                .map(Remedy::text)
                .filter(text -> !text.matches("(Who|Check|Code|Guard|If it grows): .*"))
                .collect(joining(" "));
        return "| "
                + String.join(
                        " | ",
                        "`" + entry.id() + "`",
                        known.isEmpty() ? "its jar or threads" : known,
                        entry.nature().name().toLowerCase(Locale.ROOT).replace('_', ' '),
                        advice.isEmpty() ? "None is known." : advice.replace("{pid}", "PID"))
                + " |";
    }
}
