package dev.tidemark.internal.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tidemark.CpuLoad;
import dev.tidemark.ThreadKind;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class PatternTotalsTest {
    @Property(seed = "6", tries = 50)
    void totalsAreBoundedNeverFallAndLoseNothing(@ForAll long seed) {
        Random random = new Random(seed);
        PatternTotals totals = new PatternTotals();
        Map<String, JvmMetrics.PatternUse> before = Map.of();
        double sum = 0;
        for (int round = 0; round < 20; round++) {
            List<CpuLoad.ThreadLoad> threads = Stream.generate(() -> new CpuLoad.ThreadLoad(
                            "pool-" + (char) ('g' + random.nextInt(20)) + (char) ('g' + random.nextInt(20)) + "-"
                                    + random.nextInt(99),
                            1,
                            ThreadKind.JAVA,
                            random.nextDouble() / 100,
                            0,
                            null,
                            null,
                            null,
                            null))
                    .limit(10)
                    .toList();
            Map<String, JvmMetrics.PatternUse> now =
                    totals.add(new CpuLoad(Duration.ofSeconds(2), 0, 0, 1, null, null, null, 1, threads));
            sum += 2 * threads.stream().mapToDouble(CpuLoad.ThreadLoad::user).sum();
            before.forEach((pattern, use) -> assertThat(now.get(pattern).user()).isGreaterThanOrEqualTo(use.user()));
            assertThat(now).hasSizeLessThanOrEqualTo(PatternTotals.MAX_PATTERNS + 1);
            assertThat(now.values().stream()
                            .mapToDouble(JvmMetrics.PatternUse::user)
                            .sum())
                    .isCloseTo(sum, within(1e-9));
            before = now;
        }
    }
}
