package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.evidence.Series;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Figures over a time that runs from 0 to 1, in units where 100 is large and 5 the least that counts. */
class TrendsTest {
    private static Series series(int points, long millis, long unit, DoubleUnaryOperator figure) {
        return new Series(IntStream.rangeClosed(0, points)
                .mapToObj(i -> new Series.Reading(
                        millis * i / points, (long) (unit * figure.applyAsDouble((double) i / points))))
                .toList());
    }

    private static Trend trend(DoubleUnaryOperator figure) {
        return new Trends(5_000, 0, Trends.NO_STALL, false).of(series(60, 30_000, 1_000, figure));
    }

    private static Arguments row(String name, Trend.Shape shape, DoubleUnaryOperator figure) {
        return Arguments.of(name, shape, figure);
    }

    private static double doubling(double time) {
        return Long.highestOneBit((long) (1 + 128 * time));
    }

    static Stream<Arguments> shapes() {
        return Stream.of(
                row("even", Trend.Shape.GROWING, time -> 100 * time),
                row("in six steps", Trend.Shape.GROWING, time -> 16 * Math.floor(6.5 * time)),
                row("in three steps", Trend.Shape.GROWING, time -> 32 * Math.floor(3.9 * time)),
                row("doubling, just after a step", Trend.Shape.GROWING, time -> doubling(1.05 * time)),
                row("doubling, just before a step", Trend.Shape.GROWING, time -> doubling(0.95 * time)),
                row("ever faster", Trend.Shape.GROWING, time -> 100 * time * time * time),
                row("with a pause", Trend.Shape.GROWING, time -> 100 * (Math.min(time, 0.3) + Math.max(0, time - 0.7))),
                row(
                        "just after a long pause",
                        Trend.Shape.GROWING,
                        time -> 100 * (Math.min(time, 0.55) + Math.max(0, time - 0.9))),
                row("from the middle on", Trend.Shape.GROWING, time -> 100 * Math.max(0, time - 0.5)),
                row("after a large step", Trend.Shape.GROWING, time -> (time > 0.3 ? 500 : 0) + 60 * time),
                row("after a warm-up", Trend.Shape.GROWING, time -> 4_000 * Math.min(time, 0.1) + 60 * time),
                row("past a spike", Trend.Shape.GROWING, time -> 100 * time + (Math.abs(time - 0.2) < 0.03 ? 300 : 0)),
                row("under garbage", Trend.Shape.GROWING, time -> 200 * time + 150 * (time * 5.5 % 1)),
                row("too little", Trend.Shape.FLAT, time -> 4 * time),
                row("one spike", Trend.Shape.FLAT, time -> Math.abs(time - 0.5) < 0.1 ? 100 : 0),
                row(
                        "teeth that grow",
                        Trend.Shape.FLAT,
                        time -> 200 * (time < 0.15 ? time : time < 0.35 ? time - 0.15 : time - 0.35)),
                row("one step", Trend.Shape.STEP, time -> time > 0.3 ? 100 : 0),
                row("a ramp for half the time", Trend.Shape.PLATEAU, time -> 100 * Math.min(time, 0.5)),
                row("a ramp that ended late", Trend.Shape.PLATEAU, time -> 100 * Math.min(time, 0.8)),
                row("ever slower", Trend.Shape.PLATEAU, time -> 100 * (1 - Math.exp(-5 * time))),
                row(
                        "a full cache and one small step",
                        Trend.Shape.PLATEAU,
                        time -> 250 * Math.min(time, 0.4) + (time > 0.95 ? 6 : 0)),
                row(
                        "a small step and a later ramp",
                        Trend.Shape.PLATEAU,
                        time -> (time > 0.02 ? 4 : 0) + 500 * Math.max(0, Math.min(time - 0.4, 0.2))),
                row("two steps", Trend.Shape.UNCLEAR, time -> 50 * Math.floor(2.7 * time)),
                row("only at the very end", Trend.Shape.UNCLEAR, time -> 200 * Math.max(0, time - 0.9)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("shapes")
    void tellsShapesApartAtAnyScale(String name, Trend.Shape shape, DoubleUnaryOperator figure) {
        for (long unit : new long[] {1_000, MIB, GIB}) {
            assertThat(new Trends(5 * unit, 0, Trends.NO_STALL, false)
                            .of(series(60, 30_000, unit, figure))
                            .shape())
                    .isEqualTo(shape);
        }
    }

    @Test
    void saysWhenGrowthBeganAndHowMuchCameSince() {
        Trend trend = trend(time -> 7 + 100 * Math.max(0, time - 0.5));
        assertThat(trend.since()).isBetween(14_500L, 15_500L);
        assertThat(trend.growth()).isEqualTo(50_000);
    }

    @Test
    void aStallOnlyExcusesGrowthThatRanUpToIt() {
        Series stopped = series(60, 30_000, 1_000, time -> 100 * Math.min(time, 0.3));
        assertThat(new Trends(5_000, 0, 8_000, false).of(stopped).shape()).isEqualTo(Trend.Shape.STALLED);
        assertThat(new Trends(5_000, 0, 20_000, false).of(stopped).shape()).isEqualTo(Trend.Shape.PLATEAU);
    }

    @Test
    void theLastMinutesOfALongRunAreJudgedByThemselves() {
        Series day = series(
                2_000, 86_400_000, 1_000, time -> 300 * Math.min(time * 3, 1) + 5_000 * Math.max(0, time - 0.99));
        assertThat(new Trends(5_000, 0, Trends.NO_STALL, false).of(day).shape()).isEqualTo(Trend.Shape.GROWING);
    }

    @Property(seed = "1", tries = 500)
    void noiseAndSawteethNeverGrow(@ForAll long seed) {
        Random random = new Random(seed);
        double teeth = 2.5 + 10 * random.nextDouble();
        double phase = random.nextDouble();
        assertThat(trend(time -> 100 * ((phase + time * teeth) % 1)).grows()).isFalse();
        assertThat(trend(time -> random.nextBoolean() ? 100 * random.nextDouble() : 0)
                        .grows())
                .isFalse();
        assertThat(trend(time -> 100 * random.nextDouble()).grows()).isFalse();
    }

    @Property(seed = "1", tries = 500)
    void aLeakShowsThroughNoise(@ForAll long seed) {
        Random random = new Random(seed);
        assertThat(trend(time -> 100 * time + 20 * random.nextDouble()).shape()).isEqualTo(Trend.Shape.GROWING);
    }

    @Property(seed = "1", tries = 500)
    void aCacheThatHasFilledNeverGrowsInNoise(@ForAll long seed) {
        Random random = new Random(seed);
        double full = 0.05 + 0.6 * random.nextDouble();
        assertThat(trend(time -> 100 * Math.min(1, time / full) + 4 * random.nextDouble())
                        .grows())
                .isFalse();
    }

    @Property(seed = "1", tries = 500)
    void stepsAndDoublingGrowWhereverTheSeriesIsCut(@ForAll long seed) {
        Random random = new Random(seed);
        double steps = 4 + 20 * random.nextDouble();
        double phase = random.nextDouble();
        double cut = 0.5 + random.nextDouble();
        assertThat(trend(time -> 100 / steps * Math.floor(phase + steps * time)).shape())
                .isEqualTo(Trend.Shape.GROWING);
        assertThat(trend(time -> doubling(cut * time)).shape()).isEqualTo(Trend.Shape.GROWING);
    }
}
