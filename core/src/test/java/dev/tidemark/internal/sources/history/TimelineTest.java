package dev.tidemark.internal.sources.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class TimelineTest {
    @Property(seed = "5", tries = 40)
    void isBoundedAndKeepsItsEndsAndEveryPeakInAnyOrder(
            @ForAll long seed, @ForAll @IntRange(min = 1, max = 8_000) int count) {
        Random random = new Random(seed);
        List<Timeline.Point> all = new ArrayList<>();
        for (long i = 0, time = 1_700_000_000_000L; i < count; i++, time += 1 + random.nextInt(5_000)) {
            all.add(new Timeline.Point(time, Map.of("a", random.nextLong(1L << 40), "b", random.nextLong(1L << 40))));
        }
        List<Timeline.Point> shuffled = new ArrayList<>(all);
        Collections.shuffle(shuffled, random);
        Timeline.Builder builder = new Timeline.Builder();
        shuffled.forEach(point -> builder.add(point.millis(), point.values()));
        Timeline timeline = builder.build();

        Timeline whole = new Timeline(all);
        assertThat(timeline.points())
                .hasSizeLessThanOrEqualTo(2 * Timeline.Builder.MAX_STRETCHES + 4)
                .isSortedAccordingTo(Comparator.comparingLong(Timeline.Point::millis));
        assertThat(List.of(timeline.first(), timeline.last(), timeline.peak("a"), timeline.peak("b")))
                .containsExactly(whole.first(), whole.last(), whole.peak("a"), whole.peak("b"));
        assertThat(timeline.points()).contains(Collections.min(all, Comparator.comparingLong(Timeline.Point::total)));
    }
}
