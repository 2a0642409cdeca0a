package dev.tidemark.internal.tracker;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class CalibrationTest {
    @Test
    void aHeavySampleOfChurnGivesWayToASiteThatWasSeenInFull() {
        long[] fitted = Calibration.fit(
                List.of(
                        new Calibration.Estimate(100 * MIB, 0),
                        new Calibration.Estimate(512 * MIB, Math.pow(512 * MIB, 2))),
                102 * MIB);
        assertThat(fitted).containsExactly(100 * MIB, 2 * MIB);
    }

    @Test
    void aSmallSiteDoesNotGetWhatWasNeverSampled() {
        assertThat(Calibration.fit(List.of(new Calibration.Estimate(128 * KIB, Math.pow(128 * KIB, 2))), GIB))
                .containsExactly(384 * KIB);
    }

    @Property(seed = "1", tries = 500)
    void neverGivesMoreThanTheOwnerHas(@ForAll long seed, @ForAll @LongRange(min = 0, max = 1L << 40) long exact) {
        Random random = new Random(seed);
        List<Calibration.Estimate> estimates = Stream.generate(() -> new Calibration.Estimate(
                        random.nextLong(1L << random.nextInt(40)),
                        random.nextBoolean() ? 0 : Math.pow(2, random.nextInt(70))))
                .limit(random.nextInt(30))
                .toList();
        long[] fitted = Calibration.fit(estimates, exact);
        assertThat(Arrays.stream(fitted).sum()).isLessThanOrEqualTo(exact);
        assertThat(Arrays.stream(fitted)).allMatch(bytes -> bytes >= 0);
    }
}
