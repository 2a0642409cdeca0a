package dev.tidemark.tests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import org.junit.jupiter.api.Test;

class GrowingArenaTest {
    /** It takes a new heap about every 200 ms, so one is mapped between the list of mappings and the walk. */
    @Test
    void anArenaThatGrowsDuringTheLookIsStillMalloc() {
        Tools.requireMemoryAccess();
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            child.step("times", 10, 250, "malloc", 50, 60_000);
            for (int i = 0; i < 2; i++) {
                Look look = Look.at(child);
                assertThat(look.resident("unattributed")).isLessThan(look.number("/rss") / 10);
            }
        }
    }
}
