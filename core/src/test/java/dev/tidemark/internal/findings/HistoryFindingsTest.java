package dev.tidemark.internal.findings;

import static dev.tidemark.internal.model.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.model.Ending;
import dev.tidemark.internal.model.Finding;
import dev.tidemark.internal.model.History;
import dev.tidemark.internal.model.Topic;
import dev.tidemark.internal.model.Verdict;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import org.junit.jupiter.api.Test;

/** Ten minutes of made-up courses. */
class HistoryFindingsTest {
    private static List<Finding> findings(Topic topic, String name, IntToLongFunction mebibytes, Ending.How end) {
        History.Draft draft = new History.Draft(History.OWN_RECORDING);
        draft.start = 0L;
        draft.end = 600_000L;
        draft.ending = new Ending(end, null);
        draft.rss = 100 * MIB + mebibytes.applyAsLong(600) * MIB;
        for (int second = 0; second <= 600; second++) {
            long bytes = mebibytes.applyAsLong(second) * MIB;
            draft.add(topic, second * 1000L, Map.of(name, bytes));
            draft.add(Topic.RSS, second * 1000L, 100 * MIB + bytes);
        }
        return HistoryFindings.of(draft.build());
    }

    @Test
    void aSpikeIsToldOnceWithItsCategoryAndTime() {
        assertThat(findings(Topic.NMT, "Compiler", second -> second == 75 ? 300 : 2, Ending.How.STOPPED))
                .singleElement()
                .extracting(Finding::verdict, Finding::subject, Finding::summary)
                .containsExactly(
                        Verdict.SPIKE,
                        "Compiler",
                        "The JVM's category Compiler peaked at 300 MiB at 00:01:15 UTC, 75 s in, and fell to 2.0 MiB.");
    }

    @Test
    void aLastRiseIsASpikeOnlyIfTheProcessDied() {
        IntToLongFunction rise = second -> second >= 599 ? 900 : 2;
        assertThat(findings(Topic.LEDGER, "malloc-in-use", rise, Ending.How.KILLED))
                .extracting(Finding::subject)
                .containsExactly("malloc-in-use");
        assertThat(findings(Topic.LEDGER, "malloc-in-use", rise, Ending.How.STOPPED))
                .isEmpty();
    }

    @Test
    void steadyGrowthIsALeakAndWarmingUpIsNot() {
        assertThat(findings(Topic.NAMED, "GCS buffers", second -> second / 4, Ending.How.STOPPED))
                .singleElement()
                .extracting(Finding::verdict, Finding::bytes)
                .containsExactly(Verdict.LEAK, 150 * MIB);
        assertThat(findings(Topic.NAMED, "Pool", second -> Math.min(second, 150), Ending.How.STOPPED))
                .isEmpty();
        assertThat(findings(Topic.NMT, "Metaspace", second -> second / 8, Ending.How.STOPPED))
                .isEmpty();
        assertThat(findings(Topic.NMT, "Other", second -> second < 230 ? second : second - 230, Ending.How.STOPPED))
                .noneMatch(finding -> finding.verdict() == Verdict.LEAK);
        assertThat(findings(Topic.NMT, "Java Heap", second -> second, Ending.How.STOPPED))
                .isEmpty();
        assertThat(findings(Topic.NMT, "Other", second -> second % 100, Ending.How.STOPPED))
                .extracting(Finding::verdict)
                .containsExactly(Verdict.SPIKE);
    }
}
