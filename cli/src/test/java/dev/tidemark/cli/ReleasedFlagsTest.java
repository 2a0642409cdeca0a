package dev.tidemark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** Every command and flag of a release is still there. {@code compat/freeze} adds those of a new one. */
class ReleasedFlagsTest {
    static Stream<String> words(CommandLine command) {
        String name = command.getCommandSpec().qualifiedName();
        return Stream.of(
                        Stream.of(name),
                        command.getCommandSpec().optionsMap().keySet().stream().map(flag -> name + " " + flag),
                        command.getSubcommands().values().stream().flatMap(ReleasedFlagsTest::words))
                .flatMap(words -> words);
    }

    @Test
    void noneHasGone() throws IOException {
        List<String> now = words(Main.commandLine()).sorted().toList();
        Files.write(Path.of("target/flags.txt"), now);
        assertThat(now).containsAll(Files.readAllLines(Path.of("../compat/flags.txt")));
    }
}
