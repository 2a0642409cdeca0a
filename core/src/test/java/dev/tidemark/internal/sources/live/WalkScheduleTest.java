package dev.tidemark.internal.sources.live;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.Test;

class WalkScheduleTest {
    /** The seconds at which walks of one second begin during an hour. */
    private static List<Long> starts(IntPredicate isWhole) {
        WalkSchedule schedule = new WalkSchedule(3_000, 16 * MIB, 5, 50);
        schedule.note(null);
        List<Long> starts = new ArrayList<>();
        for (long second = 0; second < 3_600; second++) {
            if (schedule.isDue(1000 * second)) {
                schedule.walked(1000 * second, 1000 * (second + 1), isWhole.test(starts.size()));
                starts.add(second);
            }
        }
        return starts;
    }

    @Test
    void aSpoiltWalkAmongTheFirstIsSoonMadeUpFor() {
        assertThat(starts(walk -> true)).startsWith(0L, 6L, 12L, 63L);
        assertThat(starts(walk -> walk != 1)).startsWith(0L, 6L, 13L, 19L, 70L);
    }

    @Test
    void aHeapThatCannotBeWalkedIsSoonLeftAlone() {
        assertThat(starts(walk -> false)).hasSizeLessThan(8);
    }
}
