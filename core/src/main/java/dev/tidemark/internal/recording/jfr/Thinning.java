package dev.tidemark.internal.recording.jfr;

import dev.tidemark.internal.base.Sizes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;

/** Which chunks a recording keeps when it has to shrink. */
final class Thinning {
    private Thinning() {}

    /**
     * The figures by which a chunk is worth keeping.
     *
     * @param rss the highest in it
     * @param ledger the RSS of its highest ledger, or 0
     * @param stacks whether it has the tracker's stacks
     */
    record Worth(long ticks, long rss, long ledger, boolean stacks) {}

    record StoredChunk(long offset, int size, Worth worth) {}

    /**
     * Picks the chunks to keep, in this order of priority: the highest RSS and ledger, the latest ledger and stacks,
     * the first chunk, the run-up to the peak, the newest, and the highest of each stretch of the rest.
     */
    static List<StoredChunk> keep(List<StoredChunk> all, long room) {
        if (all.isEmpty()) {
            return all;
        }
        StoredChunk peak = Collections.max(
                all, Comparator.comparingLong(entry -> entry.worth().rss()));
        List<StoredChunk> newest = new ArrayList<>(all);
        Collections.reverse(newest);
        Set<StoredChunk> wanted = new LinkedHashSet<>();
        wanted.add(peak);
        wanted.add(Collections.max(
                all, Comparator.comparingLong(entry -> entry.worth().ledger())));
        newest.stream().filter(entry -> entry.worth().ledger() > 0).findFirst().ifPresent(wanted::add);
        newest.stream().filter(entry -> entry.worth().stacks()).findFirst().ifPresent(wanted::add);
        wanted.add(all.get(0));
        wanted.addAll(fitting(newest.subList(newest.indexOf(peak), newest.size()), room / 8));
        wanted.addAll(fitting(newest, room / 3));
        for (int stretches = 1; stretches < 2 * all.size(); stretches *= 2) {
            wanted.addAll(highest(all, stretches));
        }
        return fitting(wanted, room).stream()
                .sorted(Comparator.comparingLong(StoredChunk::offset))
                .toList();
    }

    /** A chunk with a ledger is preferred to one without. */
    private static Collection<StoredChunk> highest(List<StoredChunk> all, int stretches) {
        long span = all.get(all.size() - 1).worth().ticks() + 1;
        Comparator<StoredChunk> order = Comparator.<StoredChunk>comparingLong(
                        entry -> entry.worth().ledger())
                .thenComparingLong(entry -> entry.worth().rss());
        Map<Long, StoredChunk> best = new HashMap<>();
        all.forEach(entry ->
                best.merge(Sizes.share(stretches, entry.worth().ticks(), span), entry, BinaryOperator.maxBy(order)));
        // Where only some of them fit, those are spread over the whole time.
        return best.entrySet().stream()
                .sorted(Comparator.comparingLong(entry -> Long.reverse(entry.getKey())))
                .map(Map.Entry::getValue)
                .toList();
    }

    private static List<StoredChunk> fitting(Collection<StoredChunk> entries, long room) {
        List<StoredChunk> fitting = new ArrayList<>();
        long left = room;
        for (StoredChunk entry : entries) {
            if (entry.size() > left) {
                break;
            }
            fitting.add(entry);
            left -= entry.size();
        }
        return fitting;
    }
}
