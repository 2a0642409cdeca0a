package dev.tidemark.internal.diagnosis.rules;

import java.time.Duration;

/**
 * How a figure moved over time.
 *
 * @param growth how far its floor rose from {@code since} on
 * @param since when that began
 * @param until the last reading, or when the process stalled
 */
public record Trend(Shape shape, long growth, long since, long lastRise, long until) {
    public enum Shape {
        FLAT,
        /** It keeps rising: evenly, in steps, by doubling or between pauses. */
        GROWING,
        /** It took a large step or two, and RSS keeps rising as those are filled. */
        FILLING,
        /** It was growing until the process came to a halt at its limit. */
        STALLED,
        /** It is higher than it was, and there are too few readings to say more. */
        HIGHER,
        /** Nearly all of it came in one short rise. */
        STEP,
        /** It rose, and then levelled off. */
        PLATEAU,
        /** It is still rising, but has not been for long enough to tell. */
        UNCLEAR
    }

    static Trend flat(long millis) {
        return new Trend(Shape.FLAT, 0, millis, millis, millis);
    }

    public boolean grows() {
        return shape == Shape.GROWING || shape == Shape.FILLING || shape == Shape.STALLED || shape == Shape.HIGHER;
    }

    public Duration span() {
        return Duration.ofMillis(until - since);
    }

    Trend withGrowth(long amount) {
        return new Trend(shape, amount, since, lastRise, until);
    }
}
