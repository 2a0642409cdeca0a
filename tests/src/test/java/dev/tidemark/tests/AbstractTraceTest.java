package dev.tidemark.tests;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;

/** What the tests of tracepoints share: they start {@link Traced}, and read what it prints and writes. */
abstract class AbstractTraceTest {
    static final String CART = "dev/tidemark/tests/Traced$Cart";

    @TempDir
    Path folder;

    Child start(Jdk jdk, String options, String... flags) {
        List<String> all = new ArrayList<>(List.of(flags));
        all.add("-Djava.io.tmpdir=" + folder);
        if (!options.isEmpty()) {
            all.add("-javaagent:" + Checkout.AGENT + "=" + options + ",dumpdir=" + folder);
        }
        return Child.start(Traced.command(jdk, all.toArray(String[]::new)), Map.of());
    }

    /** Printed lines, without their time and thread. */
    static List<String> printed(Child child) {
        return child.otherOutput()
                .lines()
                .filter(line -> line.matches("\\d\\d:\\d\\d:\\d\\d\\.\\d{3}[ *]0x\\p{XDigit}+ +\\w+\\.\\d+ .*"))
                .map(line -> line.replaceFirst(".*?0x\\p{XDigit}+ +", "")
                        .replaceAll("(@|= 0x)\\p{XDigit}+", "$1")
                        .replace(CART, "Cart"))
                .toList();
    }

    List<Path> files(String glob) {
        try (Stream<Path> all = Files.list(folder)) {
            return all.filter(file -> folder.getFileSystem()
                            .getPathMatcher("glob:" + glob)
                            .matches(file.getFileName()))
                    .sorted()
                    .toList();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    static List<Look> records(List<Path> files, String selection) {
        return Look.by(Stream.concat(Stream.of("trace", "format", "--select", selection), files.stream())
                        .toArray())
                .list("/records");
    }
}
