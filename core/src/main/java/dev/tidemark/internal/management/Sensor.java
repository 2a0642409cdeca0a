package dev.tidemark.internal.management;

import dev.tidemark.Crossing;
import dev.tidemark.Threshold;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Remembers on which side of one threshold its figure was, to tell when it crosses. */
public final class Sensor {
    /**
     * One reading of a gauge.
     *
     * @param peak its own high mark, if it keeps one
     * @param max the size of which a mark may be a percentage
     */
    public record SensorReading(
            String subject,
            long value,
            @Nullable Long peak,
            @Nullable Long max) {}

    private final Threshold threshold;
    private boolean above;
    private @Nullable Long lastPeak;

    public Sensor(Threshold threshold) {
        this.threshold = threshold;
    }

    /** Fails if the marks make no sense for this gauge. */
    public void check(SensorReading reading) {
        String what = reading.subject().isEmpty() ? "the container" : reading.subject();
        if (reading.max() == null
                && (threshold.high().share() || threshold.low().share())) {
            throw new Problem(what + " has no limit to take a share of", "give the marks as sizes, such as 800m");
        }
        long high = bytes(threshold.high(), reading);
        long low = bytes(threshold.low(), reading);
        if (low > high) {
            throw new Problem(
                    "the low mark, " + Sizes.of(low) + ", is above the high one, " + Sizes.of(high),
                    "give the high mark first");
        }
        if (reading.max() != null && high > reading.max() && threshold.gauge() != Threshold.Gauge.RSS) {
            throw new Problem(
                    what + " cannot reach " + Sizes.of(high) + ", since its limit is " + Sizes.of(reading.max()),
                    "give a lower mark, or a share such as 90%");
        }
    }

    /** A peak that has risen past the high mark reveals a spike that came and went between two readings. */
    public List<Crossing> read(Instant time, SensorReading reading) {
        long high = bytes(threshold.high(), reading);
        long low = bytes(threshold.low(), reading);
        Long peak = reading.peak();
        long reached = peak != null && lastPeak != null && peak > lastPeak ? peak : 0;
        lastPeak = peak;
        List<Crossing> crossings = new ArrayList<>();
        if (!above && Math.max(reading.value(), reached) >= high) {
            above = true;
            long value = reading.value() >= high ? reading.value() : reached;
            crossings.add(new Crossing(time, threshold, reading.subject(), true, value, high));
        }
        if (above && reading.value() < low) {
            above = false;
            crossings.add(new Crossing(time, threshold, reading.subject(), false, reading.value(), low));
        }
        return crossings;
    }

    /** A limit can be lifted while it is watched, and then no share of it can be reached. */
    private static long bytes(Threshold.Mark mark, SensorReading reading) {
        if (!mark.share()) {
            return (long) mark.value();
        }
        return reading.max() == null ? Long.MAX_VALUE : Math.round(mark.value() * reading.max());
    }
}
