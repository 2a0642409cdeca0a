package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;

/**
 * Corrects the trend of what a library allocated by what became resident. An allocator of its own takes address space in
 * large steps, and then fills it slowly or never.
 *
 * @param stall as in {@link Trends}
 */
record Residency(Evidence evidence, long stall) {
    /** A block that is written to as soon as it is taken is resident within this time. */
    private static final long WRITING_MILLIS = 500;

    Trend corrected(Identified node, Series own, Trend trend) {
        if (node.library().isEmpty() || node.nature() == Nature.JVM || trend.growth() == 0) {
            return trend;
        } else if (isOnlyMapped(node, own, trend)) {
            return Trend.flat(trend.until());
        } else if (trend.grows()) {
            return trend;
        }
        Trend rss = new Trends(Thresholds.NOTABLE, 0, stall, false).of(rss());
        return rss.grows()
                        && rss.growth() <= 2 * trend.growth()
                        && (doubles(own, trend, rss) || fillsItsLastStep(own, trend, rss))
                ? new Trend(Trend.Shape.FILLING, trend.growth(), rss.since(), rss.lastRise(), trend.until())
                : trend;
    }

    /** Mappings that are never written to cost nothing. Malloc's blocks always do, so they are not excused. */
    private boolean isOnlyMapped(Identified node, Series own, Trend trend) {
        long mapped = node.all()
                .filter(part ->
                        part.children().isEmpty() && part.account().marks().mapped())
                .mapToLong(part -> evidence.watched(part.account().bytes()).growth())
                .sum();
        Series ledgers = nativeMemory();
        // A recording may have no ledger from the time of the growth.
        boolean covered = ledgers.size() > 1 && own.at(ledgers.end()) - own.at(ledgers.start()) >= trend.growth() / 2;
        Series resident = covered ? ledgers : rss();
        long written =
                resident.growth() + evidence.watched(evidence.meter(Meter.SWAP)).growth();
        return mapped >= trend.growth() / 4 * 3
                && resident.size() > 1
                && written < Math.min(Thresholds.NOTABLE, trend.growth() / 3);
    }

    /** Two steps, of which the second is the larger, and RSS that rose by much of them. */
    private static boolean doubles(Series own, Trend trend, Trend rss) {
        Series floor = own.floor();
        return trend.shape() == Trend.Shape.UNCLEAR
                && rss.growth() >= trend.growth() / 2
                && floor.points().stream()
                        .anyMatch(point -> point.value() - floor.first() >= trend.growth() / 5
                                && floor.last() - point.value() >= trend.growth() / 2);
    }

    /** The last step left room, and most of what RSS gained is native memory that nothing else allocated. */
    private boolean fillsItsLastStep(Series own, Trend trend, Trend rss) {
        long others = evidence.rss()
                        .all()
                        .filter(account -> account.type() == Account.Type.LIBRARY)
                        .mapToLong(library -> evidence.watched(library.bytes()).growth())
                        .sum()
                - own.growth();
        Series floor = rss().floor();
        return rss.shape() != Trend.Shape.HIGHER
                && floor.at(trend.lastRise() + WRITING_MILLIS) - floor.at(trend.since()) < trend.growth() / 8 * 7
                && nativeMemory().growth() - Math.max(0, others)
                        >= Math.max(Thresholds.NOTABLE, floor.growth() / 3 * 2);
    }

    private Series rss() {
        return evidence.watched(evidence.rss().bytes());
    }

    private Series nativeMemory() {
        return evidence.rss().children().stream()
                .filter(row -> row.type() == Account.Type.NATIVE)
                .map(row -> evidence.watched(row.bytes()))
                .findFirst()
                .orElse(Series.UNKNOWN);
    }
}
