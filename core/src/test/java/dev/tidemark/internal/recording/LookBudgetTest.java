package dev.tidemark.internal.recording;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class LookBudgetTest {
    @Property(seed = "5", tries = 30)
    void looksTakeAboutOnePercentHoweverRssSwings(@ForAll @IntRange(min = 20, max = 900) int cost, @ForAll long seed) {
        Random random = new Random(seed);
        LookBudget budget = new LookBudget();
        long hours = 6 * 3_600_000;
        long spent = 0;
        for (long now = 0; now < hours; now += 200) {
            long rss = (500 + random.nextInt(500)) * MIB;
            if (budget.due(now, rss)) {
                budget.looked(now, now + cost, rss);
                now += cost;
                spent += cost;
            }
        }
        assertThat(100.0 * spent / hours).isBetween(0.3, 1.1);
    }

    @Test
    void aJumpIsLookedAtAtOnceAndAStallDelaysNothing() {
        LookBudget budget = new LookBudget();
        budget.looked(600_000, 600_100, GIB);
        assertThat(List.of(budget.due(600_400, GIB + 10 * MIB), budget.due(600_400, GIB + 100 * MIB)))
                .containsExactly(false, true);
        budget.looked(615_100, 618_100, GIB);
        assertThat(budget.due(633_100, GIB)).isTrue();
    }
}
