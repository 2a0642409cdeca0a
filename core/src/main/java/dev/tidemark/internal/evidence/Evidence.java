package dev.tidemark.internal.evidence;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.tracker.Caller;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of a process's memory, whichever command or file it came from.
 *
 * @param rss the root of the tree of accounts
 * @param rows the rows of the ledger over time
 * @param ledger the latest one that has its rows' children
 * @param censuses oldest first
 * @param recorded findings that were made with the process at hand, and that a recording has kept
 * @param recordedAtPeak those of the look at its highest RSS
 */
public record Evidence(
        ProcessFacts program,
        Limits limits,
        Events events,
        Account rss,
        Map<Meter, Series> meters,
        Map<Kind, Series> rows,
        @Nullable Ledger ledger,
        List<Census> censuses,
        List<Survivors> survivors,
        List<Caller> callers,
        List<Finding> recorded,
        List<Finding> recordedAtPeak) {
    public Evidence {
        meters = Map.copyOf(meters);
        rows = Map.copyOf(rows);
        censuses = List.copyOf(censuses);
        survivors = List.copyOf(survivors);
        callers = List.copyOf(callers);
        recorded = List.copyOf(recorded);
        recordedAtPeak = List.copyOf(recordedAtPeak);
    }

    public Series meter(Meter meter) {
        return meters.getOrDefault(meter, Series.UNKNOWN);
    }

    /** Leaves out the readings around the collections that we forced. */
    public Series watched(Series series) {
        return series.between(events.watched().from(), events.watched().to());
    }

    /** The readings from the end of our first collection to the end of our last, which have no garbage at either end. Without those, it is the regular ones. */
    public Series collected(Series series) {
        return events.lastForced()
                .map(last -> series.between(
                        Math.min(events.watched().from(), events.forced().get(0).to()), last.to()))
                .orElseGet(() -> watched(series));
    }

    /** The figure at the last regular reading. */
    public long now(Series series) {
        return series.at(events.watched().to());
    }

    /** RSS with each page counted once, or 0 if it is unknown. */
    public long size() {
        return now(rss.bytes()) - program.repeated();
    }

    public long resident(Kind kind) {
        return ledger == null ? 0 : ledger.resident(kind);
    }

    /** By how much a row grew in resident bytes, or 0 if that is unknown. */
    public long growthOf(Kind kind) {
        return watched(rows.getOrDefault(kind, Series.UNKNOWN)).growth();
    }

    /** The Java heap's resident bytes, each counted once. */
    public long heapResident() {
        return resident(Kind.JAVA_HEAP) - program.repeated();
    }

    /** The file names of the native libraries that are known to be loaded. */
    public List<String> libraries() {
        return Stream.concat(
                        program.libraries().stream(),
                        rss.all()
                                .filter(account -> account.type() == Account.Type.LIBRARY)
                                .map(Account::name))
                .filter(name -> !name.equals(Row.Child.OTHERS))
                .distinct()
                .toList();
    }

    /** By how much native memory grew in resident bytes, which is unlimited where that is unknown. */
    public long nativeGrowth() {
        return rss.children().stream()
                .filter(row -> row.type() == Account.Type.NATIVE
                        && watched(row.bytes()).size() > 1
                        && watched(row.bytes()).floor().first()
                                >= watched(row.bytes()).first() - Sizes.MIB)
                .mapToLong(row -> watched(row.bytes()).growth())
                .findFirst()
                .orElse(Long.MAX_VALUE);
    }
}
