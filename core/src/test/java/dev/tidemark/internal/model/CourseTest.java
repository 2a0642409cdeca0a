package dev.tidemark.internal.model;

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

class CourseTest {
    @Property(seed = "5", tries = 40)
    void isBoundedAndKeepsItsEndsAndEveryPeakInAnyOrder(
            @ForAll long seed, @ForAll @IntRange(min = 1, max = 8_000) int count) {
        Random random = new Random(seed);
        List<Course.Point> all = new ArrayList<>();
        for (long i = 0, time = 1_700_000_000_000L; i < count; i++, time += 1 + random.nextInt(5_000)) {
            all.add(new Course.Point(time, Map.of("a", random.nextLong(1L << 40), "b", random.nextLong(1L << 40))));
        }
        List<Course.Point> shuffled = new ArrayList<>(all);
        Collections.shuffle(shuffled, random);
        Course.Builder builder = new Course.Builder();
        shuffled.forEach(point -> builder.add(point.millis(), point.values()));
        Course course = builder.build();

        Course whole = new Course(all);
        assertThat(course.points())
                .hasSizeLessThanOrEqualTo(2 * Course.Builder.MAX_STRETCHES + 4)
                .isSortedAccordingTo(Comparator.comparingLong(Course.Point::millis));
        assertThat(List.of(course.first(), course.last(), course.peak("a"), course.peak("b")))
                .containsExactly(whole.first(), whole.last(), whole.peak("a"), whole.peak("b"));
        assertThat(course.points()).contains(Collections.min(all, Comparator.comparingLong(Course.Point::total)));
    }
}
