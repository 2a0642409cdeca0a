package dev.tidemark.internal.findings;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class CurveTest {
    /** 60 points over a time that runs from 0 to 1, in units where 100 is large and 5 the least that counts. */
    private static Curve.Shape shape(ToDoubleFunction<Double> figure) {
        List<Integer> points = IntStream.rangeClosed(0, 60).boxed().toList();
        return Curve.of(points, point -> 500L * point, point -> (long) (1000 * figure.applyAsDouble(point / 60.0)))
                .shape(5_000);
    }

    @Test
    void tellsShapesApart() {
        assertThat(shape(time -> 100 * time)).isEqualTo(Curve.Shape.STEADY);
        assertThat(shape(time -> 16 * Math.floor(6.5 * time))).isEqualTo(Curve.Shape.STEADY);
        assertThat(shape(time -> 4 * time)).isEqualTo(Curve.Shape.FLAT);
        assertThat(shape(time -> time > 0.3 ? 100 : 0)).isEqualTo(Curve.Shape.STEP);
        assertThat(shape(time -> 100 * Math.min(time, 0.5))).isEqualTo(Curve.Shape.PLATEAU);
        assertThat(shape(time -> 100 * Math.min(time, 0.8))).isEqualTo(Curve.Shape.PLATEAU);
        assertThat(shape(time -> 100 * (1 - Math.exp(-5 * time)))).isEqualTo(Curve.Shape.PLATEAU);
        assertThat(shape(time -> 100 * Math.max(0, time - 0.7))).isEqualTo(Curve.Shape.UNCLEAR);
    }

    @Property(seed = "1", tries = 500)
    void noiseAndSawteethAreNeverSteady(@ForAll long seed) {
        Random random = new Random(seed);
        double teeth = 2.5 + 10 * random.nextDouble();
        double phase = random.nextDouble();
        assertThat(shape(time -> 100 * ((phase + time * teeth) % 1))).isNotEqualTo(Curve.Shape.STEADY);
        assertThat(shape(time -> random.nextBoolean() ? 100 * random.nextDouble() : 0))
                .isNotEqualTo(Curve.Shape.STEADY);
    }

    @Property(seed = "1", tries = 500)
    void aLeakShowsThroughNoise(@ForAll long seed) {
        Random random = new Random(seed);
        assertThat(shape(time -> 100 * time + 20 * random.nextDouble())).isEqualTo(Curve.Shape.STEADY);
    }
}
