package dev.tidemark.cli.json;

import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.sources.live.Baseline;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class SnapshotsTest {
    private static String fixture() throws IOException {
        try (InputStream in = SnapshotsTest.class.getResourceAsStream("/snapshot-v1.json")) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private static Baseline parse(String text) {
        return new SnapshotParser(Path.of("a.json")).parse(text.getBytes(UTF_8));
    }

    @Test
    void version1OpensWhole() throws IOException {
        Baseline baseline = parse(fixture());
        assertThat(baseline.ledger().rows()).hasSize(fixture().split("\"kind\"").length - 1);
        assertThat(baseline.ledger().rows().stream().mapToLong(Row::resident).sum())
                .isEqualTo(baseline.rss())
                .isGreaterThan(100 * MIB);
        assertThat(baseline.sizes().get(0).size()).isEqualTo(65_552);
        assertThat(baseline.sizes().get(0).count()).isEqualTo(2_000);
        assertThat(baseline.ledger().children(Kind.THREAD_STACKS))
                .anyMatch(threads -> threads.name().equals("pool-*-thread-*") && threads.count() == 30);
        assertThat(baseline.readMemory()).isTrue();
    }

    @Test
    void aFileAsPeopleSaveItReadsTheSame() throws IOException {
        String clean = fixture();
        for (String saved : List.of(
                clean.replace("\n", "\r\n"),
                "\uFEFF" + clean,
                "app@pod:~$ cat ${HOME}/a.json\n" + clean + "app@pod:~$ ",
                clean.replaceAll("\n *", ""))) {
            assertThat(parse(saved)).isEqualTo(parse(clean));
        }
    }

    @Test
    void aNewerVersionIsRefusedByNumber() {
        assertThatThrownBy(() -> parse(fixture().replaceFirst("\"version\" : 1", "\"version\" : 2")))
                .hasMessageContainingAll("version 2", "up to 1", "newer");
    }

    @Test
    void deepNestingIsRefused() {
        assertThatThrownBy(() -> parse("{\"magic\":" + "[".repeat(100_000))).isInstanceOf(Problem.class);
    }

    @Property(seed = "10", tries = 1_000)
    void damageGivesAResultOrOneLine(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        StringBuilder text = new StringBuilder(fixture());
        int at = random.nextInt(text.length());
        List<String> junk = List.of("", "-", "99999999999999999999", "null", "[", "}", "\"", ".5");
        text.replace(
                at,
                at + (random.nextInt(10) == 0 ? text.length() : random.nextInt(12)),
                junk.get(random.nextInt(junk.size())));
        try {
            assertThat(parse(text.toString()).rss()).isNotNegative();
        } catch (Problem problem) {
            assertThat(problem.getMessage())
                    .startsWith("a.json ")
                    .contains("; ")
                    .doesNotContain("\n");
        }
    }
}
