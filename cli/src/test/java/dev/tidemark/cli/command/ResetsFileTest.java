package dev.tidemark.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.management.Resets;
import dev.tidemark.internal.management.Resets.Pair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResetsFileTest {
    private static final Path FIXTURE = Path.of("src/test/resources/v1.resets");
    private static final Resets IN_FIXTURE = new Resets(
            Instant.ofEpochMilli(1798227000000L),
            Map.of("G1 Young Generation", new Pair(12, 48)),
            Instant.ofEpochMilli(1798227000500L),
            Map.of(15L, new Pair(3, 4)),
            Map.of(15L, new Pair(31, 200)));

    @TempDir
    Path folder;

    @Test
    void version1OpensWhole() throws IOException {
        assertThat(new ResetsFile(Files.copy(FIXTURE, folder.resolve("a"))).read())
                .isEqualTo(IN_FIXTURE);
    }

    @Test
    void readsWhatItWrote() {
        ResetsFile file = new ResetsFile(folder.resolve("new/a"));
        file.write(IN_FIXTURE);
        assertThat(file.read()).isEqualTo(IN_FIXTURE);
        file.delete();
        assertThat(file.read()).isEqualTo(Resets.NONE);
    }

    @ParameterizedTest
    @CsvSource({"version=1,version=2", "=12 48,=12", "=3 4,=x y", "count.15,count.\\u1"})
    void aDamagedOrNewerOneIsOneLine(String good, String bad) throws IOException {
        Path file =
                Files.writeString(folder.resolve("a"), Files.readString(FIXTURE).replace(good, bad));
        assertThatThrownBy(new ResetsFile(file)::read)
                .isInstanceOf(Problem.class)
                .hasMessageContaining("--undo");
    }

    @Test
    void doesNotWriteThroughALink() throws IOException {
        Path link = Files.createSymbolicLink(folder.resolve("link"), Files.createDirectory(folder.resolve("real")));
        assertThatThrownBy(() -> new ResetsFile(link.resolve("a")).write(IN_FIXTURE))
                .isInstanceOf(Problem.class);
        assertThat(folder.resolve("real")).isEmptyDirectory();
    }
}
