package dev.tidemark.tests;

import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.Jvm;
import dev.tidemark.MemoryHolders;
import dev.tidemark.TidemarkException;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The options of {@code holders} as a user types them, and the same walk through the library. */
class HoldersCommandTest {
    @TempDir
    Path folder;

    @Test
    void aSecondWalkNamesTheHolderThatGrewAndWritesItsFiles() throws IOException {
        Tools.requireMemoryAccess();
        Path saved = folder.resolve("a.json");
        Path page = folder.resolve("a.html");
        Path profile = folder.resolve("a.pb.gz");
        try (Child child = Child.start(Jdk.current())) {
            child.step("deflaters", 200, "kept");
            assertThat(Run.tidemark("holders", child.pid(), "--save", saved)
                            .succeeded()
                            .out())
                    .contains(
                            "JDK",
                            "Measured in",
                            "with no pause",
                            "Subject.KEPT -> ",
                            "200 GZIPOutputStream",
                            "reachable")
                    .doesNotContain("\033");

            child.step("deflaters", 600, "kept");
            Run second = Run.tidemark(
                    "holders",
                    child.pid(),
                    "--since",
                    saved,
                    "--json",
                    "--pause",
                    "--html",
                    page,
                    "--pprof",
                    profile,
                    "--fail-on",
                    "suspect");
            assertThat(second.status()).as(second.err()).isEqualTo(3);
            assertThat(second.err()).startsWith("Pausing pid " + child.pid() + " for about ");
            Look look = Look.of(new Run(0, second.out(), "", second.time()));
            assertThat(look.has("/walk/pausedMillis")).isTrue();
            assertThat(look.text("/growth/holders/0/path/0")).endsWith(".Subject.KEPT");
            assertThat(look.number("/growth/holders/0/count")).isEqualTo(600);
            assertThat(look.number("/growth/holders/0/native")).isBetween(145 * MIB, 160 * MIB);

            Tools.assertRefused(Run.tidemark("holders", child.pid(), "--save", saved), 1, "exists already");
            assertThat(Look.by("report", saved).text("/holders/0/path/0")).endsWith(".Subject.KEPT");
        }
        assertThat(page).content().contains("Subject.KEPT", "data-drawing=\"flames\"");
        try (InputStream in = new GZIPInputStream(Files.newInputStream(profile))) {
            assertThat(new String(in.readAllBytes(), ISO_8859_1)).contains("native_space", "Subject.KEPT");
        }
    }

    @Test
    void theLibraryGivesTheSameHolders() {
        Tools.requireMemoryAccess();
        try (Child child = Child.start(Jdk.current());
                Jvm jvm = Jvm.attach(child.pid())) {
            child.step("deflaters", 400, "kept");
            MemoryHolders holders = jvm.holders();
            assertThat(holders.doubt()).isNull();
            MemoryHolders.Holder largest = holders.holders().get(0);
            assertThat(largest.state()).isEqualTo("reachable");
            assertThat(largest.path().get(0)).endsWith(".Subject.KEPT");
            assertThat(largest.count()).isEqualTo(400);
            assertThat(largest.malloc()).isBetween(97 * MIB, 107 * MIB);
            assertThat(holders.findings()).anyMatch(finding -> finding.summary().contains("Subject.KEPT"));
        }
        try (Jvm own = Jvm.current()) {
            assertThatThrownBy(() -> own.holders(Duration.ofSeconds(5), true))
                    .isInstanceOf(TidemarkException.class)
                    .hasMessageContaining("cannot pause itself");
        }
    }
}
