package dev.tidemark.internal.findings;

import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.sources.watch.WatchSample;
import dev.tidemark.internal.tracker.Owner;
import java.util.function.ToLongFunction;

/**
 * How one of an owner's figures grew during a watch.
 *
 * @param bytes the growth that was neither freed by the last collection nor made up for by older blocks being freed
 * @param noise growth up to this may be chance
 */
record Rise(Curve curve, long bytes, long noise) {
    static Rise of(Watch watch, String owner, ToLongFunction<WatchSample> figure) {
        Curve gross = Curve.of(watch.samples(), WatchSample::millis, figure);
        long growth = CollectedFigure.survivors(watch, figure, gross.growth());
        long replaced = watch.end().earlierFreed(owner) - watch.start().earlierFreed(owner);
        // The JVM frees old working memory at any time, and counts its direct buffers apart.
        boolean confirmed =
                owner.equals(Owner.JVM) && watch.end().direct() - watch.start().direct() >= growth / 2;
        if (confirmed || replaced <= growth / 8) {
            return new Rise(gross, growth, 0);
        }
        // New blocks in the place of old ones are no growth, and their sizes differ by chance.
        Curve net = Curve.of(
                watch.samples(),
                WatchSample::millis,
                sample -> figure.applyAsLong(sample) - sample.earlierFreed(owner));
        return new Rise(net.growth() >= growth / 2 ? gross : net, Math.min(growth, net.growth()), replaced / 8);
    }

    /** @param least the growth below which it counts as flat */
    Curve.Shape shape(long least) {
        return bytes < Math.max(least, noise) ? Curve.Shape.FLAT : curve.shape(least);
    }
}
