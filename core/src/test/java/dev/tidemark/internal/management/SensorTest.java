package dev.tidemark.internal.management;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.Threshold;
import dev.tidemark.Threshold.Mark;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SensorTest {
    private final Sensor sensor = new Sensor(Threshold.rss(Mark.bytes(100), Mark.share(0.25)));

    private List<String> read(long value, Long peak) {
        return sensor.read(Instant.EPOCH, new Sensor.SensorReading("", value, peak, 200L)).stream()
                .map(crossing -> (crossing.high() ? "high " : "low ") + crossing.value())
                .toList();
    }

    @Test
    void crossesAgainOnlyAfterItHasBeenBelowTheLowMark() {
        assertThat(Stream.of(10, 99, 100, 150, 50, 120, 49, 20, 100).flatMap(value -> read(value, null).stream()))
                .containsExactly("high 100", "low 49", "high 100");
    }

    @Test
    void aNewPeakGivesASpikeAwayButAnOldOneIsNoNews() {
        assertThat(read(10, 120L)).isEmpty();
        assertThat(read(10, 120L)).isEmpty();
        assertThat(read(10, 130L)).containsExactly("high 130", "low 10");
    }

    @Test
    void refusesMarksThatMakeNoSense() {
        assertThatThrownBy(() -> sensor.check(new Sensor.SensorReading("", 0, null, null)))
                .hasMessageContaining("no limit");
        assertThatThrownBy(() -> sensor.check(new Sensor.SensorReading("", 0, null, 800L)))
                .hasMessageContaining("is above the high one");
        assertThatThrownBy(() -> Mark.share(Double.NaN)).isInstanceOf(IllegalArgumentException.class);
    }
}
