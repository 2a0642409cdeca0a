package dev.tidemark.cli.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HistogramTest {
    @Test
    void barsAreMonotonicAndTheTallestIsFull() {
        Random random = new Random(1);
        String levels = "·▁▂▃▄▅▆▇█";
        for (int round = 0; round < 1000; round++) {
            List<Long> counts = Stream.generate(() -> random.nextLong(1L << random.nextInt(1, 40)))
                    .limit(10)
                    .sorted()
                    .toList();
            List<Integer> heights = ReplaySheets.histogram(counts, true)
                    .chars()
                    .map(levels::indexOf)
                    .boxed()
                    .toList();
            assertThat(heights).isSorted().endsWith(8);
            assertThat(Collections.frequency(heights, 0)).isEqualTo(Collections.frequency(counts, 0L));
        }
    }
}
