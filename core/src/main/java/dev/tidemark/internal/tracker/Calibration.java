package dev.tidemark.internal.tracker;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Fits the estimates of an owner's sites to its exact total. The difference is shared out by variance, so a site that
 * was seen in full keeps its figure, and one that rests on a single heavy sample gives way.
 */
final class Calibration {
    /** A shortfall beyond this many standard errors belongs to sites that were never sampled. */
    private static final double MAX_RAISE = 2;

    private static final int MAX_ROUNDS = 8;

    private Calibration() {}

    record Estimate(long bytes, double variance) {}

    /** The results are never negative, and never add up to more than {@code exact}. */
    static long[] fit(List<Estimate> estimates, long exact) {
        double[] fitted = estimates.stream().mapToDouble(Estimate::bytes).toArray();
        for (int round = 0; round < MAX_ROUNDS; round++) {
            double missing = exact - Arrays.stream(fitted).sum();
            double variance = IntStream.range(0, fitted.length)
                    .mapToDouble(i -> fitted[i] > 0 ? estimates.get(i).variance() : 0)
                    .sum();
            if (variance == 0 || (round > 0 && missing >= 0)) {
                break;
            }
            double change = Math.min(missing, MAX_RAISE * Math.sqrt(variance));
            Arrays.setAll(
                    fitted,
                    i -> fitted[i] > 0
                            ? Math.max(0, fitted[i] + change * estimates.get(i).variance() / variance)
                            : 0);
        }
        double scale = Math.min(1, exact / Math.max(1, Arrays.stream(fitted).sum()));
        return Arrays.stream(fitted).mapToLong(bytes -> (long) (bytes * scale)).toArray();
    }
}
