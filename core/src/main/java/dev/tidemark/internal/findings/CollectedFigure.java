package dev.tidemark.internal.findings;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.sources.watch.WatchSample;
import java.util.List;
import java.util.Objects;
import java.util.function.ToLongFunction;

/** What collections show of a figure that grew during a watch. */
final class CollectedFigure {
    private CollectedFigure() {}

    /** How much of the growth outlived the collection at the end; all of it if none was run. */
    static long survivors(Watch watch, ToLongFunction<WatchSample> figure, long growth) {
        Watch.Collected collected = watch.lastCollection().orElse(null);
        if (collected == null) {
            return growth;
        }
        // Measured from just after the first collection, where that is lower than the start.
        long base = Math.min(
                figure.applyAsLong(watch.start()),
                watch.collections().get(0).equals(collected)
                        ? Long.MAX_VALUE
                        : figure.applyAsLong(watch.collections().get(0).after()));
        long left = figure.applyAsLong(collected.after()) - base;
        // The program goes on, so some garbage is new since the collection.
        long fresh = Sizes.share(
                growth,
                collected.after().millis() - collected.before().millis(),
                watch.span().toMillis());
        return collected.freed(figure) > 0 && left <= Math.min(fresh + fresh / 2, growth / 2)
                ? 0
                : Math.max(0, Math.min(growth, left));
    }

    /** The largest fall that came with one of the JVM's own collections, if no other fall was nearly as large. */
    static long atCollections(Watch watch, ToLongFunction<WatchSample> figure) {
        List<WatchSample> samples = watch.samples();
        long with = 0;
        long without = 0;
        int quiet = 0;
        for (int i = 2; i < samples.size(); i++) {
            // Cleaners may finish a pulse later.
            long fall = figure.applyAsLong(samples.get(i - 1)) - figure.applyAsLong(samples.get(i));
            if (Objects.equals(samples.get(i).collections(), samples.get(i - 2).collections())) {
                without = Math.max(without, fall);
                quiet++;
            } else {
                with = Math.max(with, fall);
            }
        }
        // Where collections never pause, any fall comes with one.
        return without < with / 4 && quiet >= samples.size() / 3 ? with : 0;
    }

    /** Says that without {@code --gc}, a leak may be garbage. */
    static void doubt(Watch watch, List<String> evidence, List<String> advice) {
        if (watch.collectionRefused()) {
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
