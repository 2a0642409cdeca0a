package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.AccountPeak;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.tracker.Owner;
import java.util.List;
import java.util.function.Function;

/** Measures how each account moved, with all that the evidence knows of why a figure can mislead. */
final class Observer {
    /** By default the kernel fills in huge pages at up to 16 MiB in 10 s. */
    private static final long HUGE_PAGES_PER_SECOND = 2 * MIB;

    /** A process that lives on at its limit for longer than this is not stalled there. */
    private static final long LONGEST_STALL_MILLIS = 600_000;

    /** As a share of the time that a figure grew for. */
    private static final double SHORT_PAUSE = 1 / 3.0;

    private static final long SHORTEST_TURNOVER_MILLIS = 5_000;

    private final Evidence evidence;
    private final boolean fromStart;
    private final long stall;
    private final OlderBlocks older;

    Observer(Evidence evidence, OlderBlocks older) {
        this.evidence = evidence;
        this.fromStart = evidence.events().fromJvmStart();
        this.stall = stall(evidence);
        this.older = older;
    }

    /** If the container is full at the end, the time from which RSS was within 7% of its highest. */
    private static long stall(Evidence evidence) {
        Series rss = evidence.watched(evidence.rss().bytes());
        long highest =
                rss.points().stream().mapToLong(Series.Reading::value).max().orElse(0);
        long from = rss.points().stream()
                .filter(point -> point.value() >= highest / 100 * 93)
                .mapToLong(Series.Reading::millis)
                .findFirst()
                .orElse(Trends.NO_STALL);
        return LimitRule.isFull(evidence)
                ? Math.max(from, evidence.events().watched().to() - LONGEST_STALL_MILLIS)
                : Trends.NO_STALL;
    }

    /** @param above its ancestors, the root first */
    Observation observe(Identified node, List<Identified> above) {
        Account account = node.account();
        Trend bytes = byCollections(
                node,
                byExactCount(
                        node,
                        above,
                        trend(node, above, Account::bytes, node.thresholds().growth(fromStart))));
        Trend count = node.isCounted()
                ? trend(node, above, Account::count, node.thresholds().countGrowth(fromStart))
                : Trend.flat(bytes.until());
        long growth = Math.min(
                survivors(account.bytes(), bytes.growth()), bytes.growth() - inHugePages(node, bytes.growth()));
        return new Observation(
                node,
                bytes.withGrowth(
                        account.resolution() == Account.Resolution.ROUNDED ? 0 : older.unreplaced(node, above, growth)),
                count.withGrowth(survivors(account.count(), count.growth())),
                evidence.now(account.bytes()),
                evidence.now(account.count()));
    }

    /** A short sawtooth has too few troughs to show that they rise. Our own collections add one at each end. */
    private Trend byCollections(Identified node, Trend watched) {
        if (watched.shape() != Trend.Shape.FLAT
                || !node.isLine()
                || !node.nature().mayAwaitCollection()
                || evidence.events().forced().size() < 2) {
            return watched;
        }
        Trend troughs = new Trends(Thresholds.FREED_BY_COLLECTION, 0, stall, false)
                .of(evidence.collected(node.account().bytes()).floor());
        return troughs.shape() == Trend.Shape.GROWING ? troughs : watched;
    }

    /**
     * A line that has nearly all the sampled growth of its library gets the library's exact figure, if chance can explain the
     * difference. The JVM's own count has too much else in it.
     */
    private Trend byExactCount(Identified node, List<Identified> above, Trend sampled) {
        Account library = above.stream()
                .filter(each ->
                        each.type() == Account.Type.LIBRARY && !each.name().equals(Owner.JVM))
                .map(Identified::account)
                .findFirst()
                .orElse(null);
        if (library == null || node.account().resolution() != Account.Resolution.SAMPLED || !sampled.grows()) {
            return sampled;
        }
        Trend exact =
                new Trends(Thresholds.LIBRARY.growth(fromStart), 0, stall, false).of(evidence.watched(library.bytes()));
        long moved = library.children().stream()
                .map(stack -> evidence.watched(stack.bytes()))
                .mapToLong(stack -> Math.abs(stack.last() - stack.first()))
                .sum();
        double deviation = Math.sqrt((double) exact.growth() * Thresholds.BYTES_PER_SAMPLE);
        return exact.grows()
                        && 10 * sampled.growth() >= 9 * moved
                        && Math.abs(sampled.growth() - exact.growth()) <= 4 * deviation
                ? sampled.withGrowth(exact.growth())
                : sampled;
    }

    /** Whether a library or an API still grows once the courses of its judged parts are taken off its own. */
    boolean restGrows(Identified node, List<Judgement> below) {
        Series explained = Series.sum(below.stream()
                .filter(judgement -> judgement.explainsGrowth()
                        && judgement.seen().account().children().isEmpty())
                .map(judgement -> judgement.seen().account().account().bytes())
                .toList());
        Series rest = evidence.watched(node.account().bytes()).map((millis, bytes) -> bytes - explained.at(millis));
        return new Trends(node.thresholds().growth(fromStart), 0, stall, false)
                .of(rest)
                .grows();
    }

    /**
     * An account with few readings takes its shape from the nearest ancestor that has many, if it is much of that one's
     * growth. The rows of a watch get theirs from RSS in this way.
     */
    private Trend trend(Identified node, List<Identified> above, Function<Account, Series> figure, long least) {
        Series own = evidence.watched(figure.apply(node.account()));
        Trend trend = new Trends(least, pause(node), stall, fallsAreItsOwn(node)).of(own);
        for (int i = above.size() - 1; i >= 0 && trend.shape() == Trend.Shape.HIGHER; i--) {
            Series guide = evidence.watched(figure.apply(above.get(i).account()));
            if (guide.size() >= Thresholds.READINGS_FOR_A_SHAPE) {
                trend = trend.withGrowth(Math.min(trend.growth(), mostInWatch(above.get(i), guide)));
                boolean related = 3 * trend.growth() >= guide.growth() && 2 * guide.growth() >= trend.growth();
                return related
                        ? new Trends(least / 2, node.isCounted() ? pause(node) : 0, stall, node.hasCollectableThreads())
                                .of(guide)
                                .withGrowth(trend.growth())
                        : trend;
            }
        }
        return new Residency(evidence, stall).corrected(node, own, trend);
    }

    /**
     * The two looks of a watch lie just outside its samples, and what grew in those gaps is no part of it. So no part can have
     * grown by more than the samples of the whole show, and what the other rows gave up.
     */
    private long mostInWatch(Identified whole, Series samples) {
        if (!evidence.events().continuous() || evidence.program().pid() == null) {
            return Long.MAX_VALUE;
        }
        long givenUp = evidence.rows().values().stream()
                .mapToLong(row -> Math.max(0, row.first() - row.last()))
                .sum();
        return samples.growth()
                + (whole.type() == Account.Type.RSS
                        ? givenUp + evidence.watched(evidence.meter(Meter.SWAP)).growth()
                        : 0);
    }

    /** A course that was inferred from the JVM's has the compilers' spikes in it, unless the stack's own peak shows otherwise. */
    private static boolean fallsAreItsOwn(Identified node) {
        Account account = node.account();
        boolean lent = account.resolution() == Account.Resolution.INFERRED
                && node.library().equals(Owner.JVM);
        AccountPeak peak = account.peak();
        boolean heldMore = peak != null
                && peak.millis() != null
                && peak.bytes() - account.bytes().floor().at(peak.millis())
                        >= account.bytes().last() / 2;
        return node.hasCollectableThreads() || (node.nature() == Nature.FREED_BY_CLEANER && (!lent || heldMore));
    }

    /**
     * A full cache goes on allocating, and a leak that has paused does not. So a stack that has taken nothing since it last
     * rose may be still for longer, and for longest if it holds objects that nobody would keep by the hundred. So may
     * more threads, mappings or descriptors than a pool has.
     */
    private double pause(Identified node) {
        if (node.isCounted()) {
            return node.type() != Account.Type.METASPACE
                            && evidence.now(node.account().count()) >= Thresholds.THREADS.many()
                    ? SHORT_PAUSE
                    : 0;
        }
        Interval taking = node.account().marks().taking();
        Series floor = evidence.watched(node.account().bytes()).floor();
        if (taking == null || floor.at(taking.to() - 1_000) >= floor.last() - floor.growth() / 100) {
            return 0;
        }
        return SizeRule.holdsOpenObjects(node) ? 1 : SHORT_PAUSE;
    }

    /** How much of the growth outlived the collection that we ran at the end; all of it if we ran none. */
    private long survivors(Series series, long growth) {
        Events events = evidence.events();
        Interval last = events.lastForced().orElse(null);
        if (last == null || series.isEmpty() || series.end() < last.to()) {
            return growth;
        }
        // It is measured from just after the first collection, where that is lower than the start.
        long base = Math.min(
                series.at(events.watched().from()),
                series.at(events.forced().get(0).to()));
        long left = series.at(last.to())
                - (events.forced().size() > 1
                        ? base
                        : series.at(events.watched().from()));
        // The program goes on, so some garbage is new since the collection.
        long fresh = Sizes.share(growth, last.millis(), events.watched().millis());
        boolean freed = series.at(last.from()) > series.at(last.to());
        return freed && left <= Math.min(fresh + fresh / 2, growth / 2) ? 0 : Math.max(0, Math.min(growth, left));
    }

    /** Whether a stack has had about as much as now before, and freed nearly all of that. */
    boolean comesAndGoes(Identified node) {
        Series bytes = evidence.watched(node.account().bytes());
        long now = evidence.now(bytes);
        return node.account().resolution() == Account.Resolution.SAMPLED
                && node.nature() != Nature.JVM
                && Fall.all(bytes.points(), Thresholds.NOTABLE).stream()
                        .anyMatch(fall -> fall.bytes() >= now / 2 && fall.peak() - fall.bytes() <= now / 10);
    }

    /** Whether a stack goes on allocating and gains nothing by it, as a cache that is full does. */
    boolean turnsOver(Identified node, List<Identified> above) {
        Series bytes = evidence.watched(node.account().bytes());
        Interval taking = node.account().marks().taking();
        Interval watched = evidence.events().watched();
        if (node.type() != Account.Type.STACK || node.nature() == Nature.JVM || bytes.size() < 2) {
            return false;
        } else if (bytes.growth() >= Thresholds.NOTABLE
                && older.unreplaced(node, above, bytes.growth()) <= bytes.growth() / 8) {
            return true;
        }
        // A sampled block adds to the estimate, so a stack that took one and did not rise has freed as much.
        long later = watched.from() + watched.millis() / 2;
        return taking != null
                && taking.to() >= later
                && watched.millis() >= SHORTEST_TURNOVER_MILLIS
                && (bytes.last() <= bytes.at(later) + MIB / 8
                        || (bytes.last() <= bytes.at(later) / 50 * 51
                                && !Fall.all(bytes.points(), 1).isEmpty()));
    }

    /** The part of a row's growth that may only be the kernel filling in huge pages around what was there before. */
    long inHugePages(Identified node, long growth) {
        Account account = node.account();
        if (account.resolution() != Account.Resolution.LEDGER) {
            return 0;
        }
        long filled = Math.min(
                evidence.watched(evidence.meter(Meter.HUGE_PAGES)).growth(),
                HUGE_PAGES_PER_SECOND * (1 + evidence.events().watched().millis() / 1_000));
        long allocated =
                switch (node.type()) {
                    case MALLOC ->
                        evidence.watched(evidence.meter(Meter.MALLOC_IN_USE)).growth();
                    case BLOCKS ->
                        account.children().stream()
                                .mapToLong(size -> Long.parseLong(size.name())
                                        * evidence.watched(size.count()).growth())
                                .sum();
                    default -> 0;
                };
        return Math.max(0, Math.min(filled, growth - allocated));
    }
}
