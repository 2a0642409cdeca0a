package dev.tidemark.internal.recording.jfr;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Topic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The events of one breakdown: NMT's, or that of the named categories. */
final class CategoryEvents {
    private static final int MAX_CATEGORIES = 1_000;

    /** The key of the total, which no category has. */
    private static final String ALL = "\0";

    private final History.Builder draft;
    private final Breakdown.Origin source;
    private final Batches<Long> batches;
    private final Map<String, Category> latest = new HashMap<>();
    private final Map<String, Category.Peak> reported = new HashMap<>();
    private final Map<String, Category.Peak> sampled = new HashMap<>();
    private Set<String> lastNames = Set.of();

    CategoryEvents(History.Builder draft, Breakdown.Origin source, Topic topic) {
        this.draft = draft;
        this.source = source;
        batches = new Batches<>((time, batch) -> {
            draft.add(topic, time, batch);
            lastNames = batch.keySet();
        });
    }

    void usage(long time, EventValues event) {
        sample(time, event.text("type"), event);
        batches.add(time, event.text("type"), event.number("committed"));
    }

    void total(long time, EventValues event) {
        sample(time, ALL, event);
    }

    private void sample(long time, String key, EventValues event) {
        if (latest.size() < MAX_CATEGORIES || latest.containsKey(key)) {
            Category category = new Category(
                    key.equals(ALL) ? Breakdown.TOTAL : key,
                    event.known("reserved"),
                    event.number("committed"),
                    event.known("count"),
                    null);
            latest.put(key, category);
            sampled.merge(
                    key,
                    new Category.Peak(
                            category.reserved(), category.committed(), category.count(), Basis.ESTIMATED, time),
                    (old, now) -> now.committed() > old.committed() ? now : old);
        }
    }

    /** A peak's time is when it was seen to have risen, by more than a trifle. */
    void peak(long time, EventValues event) {
        String key = event.raw("type") == null ? ALL : event.text("type");
        Category.Peak old = reported.get(key);
        long committed = event.number("peakCommitted");
        if (old == null ? reported.size() < MAX_CATEGORIES : committed >= old.committed()) {
            Long when = old == null
                    ? null
                    : committed - old.committed() > committed / 50 ? Long.valueOf(time) : old.millis();
            reported.put(
                    key,
                    new Category.Peak(
                            event.known("peakReserved"),
                            committed,
                            event.known("countAtPeak"),
                            event.flag("estimated") ? Basis.ESTIMATED : Basis.MEASURED,
                            when));
        }
    }

    /** A category that is empty is left out of NMT's summary. */
    void finish() {
        batches.finish();
        Category total = latest.remove(ALL);
        List<Category> categories = latest.values().stream()
                .map(category -> lastNames.contains(category.type())
                        ? category
                        : new Category(category.type(), 0L, 0, null, null))
                .map(category -> withPeak(category.type(), category))
                .toList();
        if (total != null || !categories.isEmpty()) {
            draft.add(new Breakdown(source, total == null ? null : withPeak(ALL, total), categories));
        }
    }

    private Category withPeak(String key, Category category) {
        Category.Peak own = reported.get(key);
        Category.Peak seen = Objects.requireNonNull(sampled.get(key));
        if (own == null || seen.committed() > own.committed()) {
            return category.with(seen);
        }
        boolean caught = seen.committed() >= own.committed() - own.committed() / 50;
        return category.with(new Category.Peak(
                own.reserved(), own.committed(), own.count(), own.basis(), caught ? seen.millis() : own.millis()));
    }
}
