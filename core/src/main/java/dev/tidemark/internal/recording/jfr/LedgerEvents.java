package dev.tidemark.internal.recording.jfr;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Topic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ledgers, and the findings that were recorded. */
final class LedgerEvents {
    private static final int MAX_ITEMS = 200;

    private final History.Builder draft;
    private final Batches<Row> rows = new Batches<>(this::ledger);
    private final Map<String, Latest> findings = new HashMap<>();
    private final List<Finding> findingsThen = new ArrayList<>();
    private final Map<Kind, List<Row.Child>> children = new EnumMap<>(Kind.class);
    private List<Row> highest = List.of();
    private long highestTime;
    private boolean detailed;
    private Collection<Row> last = List.of();
    private long lastTime;

    private record Latest(long time, List<Finding> findings) {}

    LedgerEvents(History.Builder draft) {
        this.draft = draft;
    }

    private static Optional<Kind> kind(EventValues event) {
        return Stream.of(Kind.values())
                .filter(kind -> kind.id().equals(event.text("kind")))
                .findFirst();
    }

    void row(long time, EventValues event) {
        kind(event)
                .ifPresent(kind -> rows.add(
                        time,
                        kind.id(),
                        new Row(
                                kind,
                                event.number("resident"),
                                event.known("committed"),
                                event.known("reserved"),
                                event.flag("estimated") ? Basis.ESTIMATED : Basis.MEASURED,
                                List.of(),
                                0)));
    }

    private static long rss(Collection<Row> ledger) {
        return ledger.stream().mapToLong(Row::resident).sum();
    }

    private void ledger(long time, Map<String, Row> batch) {
        last = batch.values();
        lastTime = time;
        draft.add(Topic.LEDGER, time, new Ledger(List.copyOf(last)).byKind());
        if (!detailed && rss(last) > rss(highest)) {
            takeLast();
        }
    }

    @Nullable
    Long lastRss() {
        return last.isEmpty() ? null : rss(last);
    }

    private void takeLast() {
        highest = List.copyOf(last);
        highestTime = lastTime;
        children.clear();
        findingsThen.clear();
    }

    /** Whether the ledger whose details these are is the highest that has any. */
    private boolean ofHighest(long time) {
        rows.finish();
        if (time == lastTime && time != highestTime && (!detailed || rss(last) > rss(highest))) {
            takeLast();
        }
        detailed = true;
        return time == highestTime;
    }

    void child(long time, EventValues event) {
        Long count = event.known("count");
        if (ofHighest(time)) {
            kind(event)
                    .map(kind -> children.computeIfAbsent(kind, each -> new ArrayList<>()))
                    .filter(list -> list.size() < MAX_ITEMS)
                    .ifPresent(list -> list.add(new Row.Child(
                            event.text("name"), event.number("resident"), count == null ? null : count.intValue())));
        }
    }

    void finding(long time, EventValues event) {
        boolean ofLook = event.text("source").equals(EventKind.BY_LOOK);
        boolean atPeak = ofLook && ofHighest(time);
        Latest latest = findings.merge(
                ofLook ? EventKind.BY_LOOK : EventKind.BY_TRACKER,
                new Latest(time, new ArrayList<>()),
                (old, now) -> old.time() == time ? old : now);
        for (Verdict verdict : Verdict.values()) {
            if (verdict.id().equals(event.text("verdict")) && latest.findings().size() < MAX_ITEMS) {
                Finding finding = new Finding(
                        verdict,
                        event.text("subject"),
                        event.number("bytes"),
                        event.text("summary"),
                        event.text("evidence").lines().toList(),
                        event.text("advice").lines().toList(),
                        event.frames());
                latest.findings().add(finding);
                if (atPeak) {
                    findingsThen.add(finding);
                }
            }
        }
    }

    /** The tracker has seen more of a culprit than one look has. */
    void finish() {
        rows.finish();
        if (!highest.isEmpty()) {
            draft.ledger = new History.LedgerAt(
                    highestTime,
                    new Ledger(highest.stream().map(this::withChildren).toList()),
                    findingsThen);
        }
        Latest none = new Latest(0, List.of());
        List<Finding> tracked =
                findings.getOrDefault(EventKind.BY_TRACKER, none).findings();
        draft.findings.addAll(tracked);
        findings.getOrDefault(EventKind.BY_LOOK, none).findings().stream()
                .filter(finding ->
                        tracked.stream().noneMatch(other -> other.subject().equals(finding.subject())))
                .forEach(draft.findings::add);
    }

    private Row withChildren(Row row) {
        List<Row.Child> listed = new ArrayList<>(children.getOrDefault(row.kind(), List.of()));
        long rest =
                row.resident() - listed.stream().mapToLong(Row.Child::resident).sum();
        if (!listed.isEmpty() && rest > 0) {
            listed.add(new Row.Child(Row.Child.OTHERS, rest, null));
        }
        return new Row(
                row.kind(), row.resident(), row.committed(), row.reserved(), row.basis(), listed, row.hugePages());
    }
}
