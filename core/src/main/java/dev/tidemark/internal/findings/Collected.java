package dev.tidemark.internal.findings;

import dev.tidemark.internal.model.Pulse;
import dev.tidemark.internal.model.Sizes;
import dev.tidemark.internal.model.Watch;
import java.util.List;
import java.util.Objects;
import java.util.function.ToLongFunction;

/** What collections show of a figure that grew during a watch. */
final class Collected {
    private Collected() {}

    /** How much of the growth outlived the collection at the end; all of it if none was run. */
    static long survivors(Watch watch, ToLongFunction<Pulse> figure, long growth) {
        Watch.Sweep sweep = watch.lastSweep().orElse(null);
        if (sweep == null) {
            return growth;
        }
        // Measured from just after the first collection, where that is lower than the start.
        long base = Math.min(
                figure.applyAsLong(watch.start()),
                watch.sweeps().get(0).equals(sweep)
                        ? Long.MAX_VALUE
                        : figure.applyAsLong(watch.sweeps().get(0).after()));
        long left = figure.applyAsLong(sweep.after()) - base;
        // The program goes on, so some garbage is new since the collection.
        long fresh = Sizes.share(
                growth,
                sweep.after().millis() - sweep.before().millis(),
                watch.span().toMillis());
        return sweep.freed(figure) > 0 && left <= Math.min(fresh + fresh / 2, growth / 2)
                ? 0
                : Math.max(0, Math.min(growth, left));
    }

    /** The largest fall that came with one of the JVM's own collections, if no other fall was nearly as large. */
    static long atCollections(Watch watch, ToLongFunction<Pulse> figure) {
        List<Pulse> pulses = watch.pulses();
        long with = 0;
        long without = 0;
        int quiet = 0;
        for (int i = 2; i < pulses.size(); i++) {
            // Cleaners may finish a pulse later.
            long fall = figure.applyAsLong(pulses.get(i - 1)) - figure.applyAsLong(pulses.get(i));
            if (Objects.equals(pulses.get(i).collections(), pulses.get(i - 2).collections())) {
                without = Math.max(without, fall);
                quiet++;
            } else {
                with = Math.max(with, fall);
            }
        }
        // Where collections never pause, any fall comes with one.
        return without < with / 4 && quiet >= pulses.size() / 3 ? with : 0;
    }

    /** Says that without {@code --gc}, a leak may be garbage. */
    static void doubt(Watch watch, List<String> evidence, List<String> advice) {
        if (watch.sweepRefused()) {
            evidence.add("The JVM ran no collection for --gc, so it may only be waiting for one.");
            return;
        }
        Long before = watch.start().collections();
        Long after = watch.end().collections();
        boolean none = before != null && before.equals(after);
        evidence.add((none ? "No collection ran during the watch" : "No full collection was forced")
                + ", so it may only be waiting for one.");
        advice.add("Check: tidemark leaks " + watch.latest().pid() + " --gc (pauses the JVM) tells the two apart");
    }
}
