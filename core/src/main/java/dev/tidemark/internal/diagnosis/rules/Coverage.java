package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * What the evidence allowed us to judge, and what stands in the way of an all-clear even with no finding.
 *
 * @param unreadMalloc the resident bytes of malloc whose blocks were not read, if they are many, and otherwise 0
 * @param unexplained by how much RSS grew beyond what the judgements explain, if that is much, and otherwise 0
 * @param rows how much each row of the ledger grew, by its id, if that is known. The largest comes first
 */
public record Coverage(Set<Area> notJudged, long unreadMalloc, long unexplained, List<Row.Child> rows) {
    public Coverage {
        notJudged = Collections.unmodifiableSet(new TreeSet<>(notJudged));
        rows = List.copyOf(rows);
    }

    /** What a diagnosis can be of. The ids are a contract. */
    public enum Area {
        HEAP,
        MALLOC,
        THREADS,
        CLASSES,
        MAPPINGS,
        DESCRIPTORS,
        GROWTH,
        LIMIT,
        CHILD_PROCESSES;

        public String id() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    public static Coverage of(Evidence evidence, Attribution.Outcome outcome) {
        long unread = unreadMalloc(evidence);
        boolean ledger = evidence.ledger() != null;
        boolean overTime = evidence.rss()
                .all()
                .anyMatch(account -> evidence.watched(account.bytes()).size() > 1);
        Map<Area, Boolean> judged = new EnumMap<>(Area.class);
        judged.put(Area.MALLOC, unread == 0 && (ledger || evidence.program().tracked()));
        judged.put(Area.THREADS, ledger || !evidence.meter(Meter.THREADS).isEmpty());
        judged.put(
                Area.CLASSES,
                ledger || evidence.rss().all().anyMatch(account -> account.type() == Account.Type.JVM_CATEGORY));
        judged.put(Area.MAPPINGS, ledger);
        judged.put(Area.DESCRIPTORS, evidence.meter(Meter.DESCRIPTORS).size() > 1 && !outcome.tooShort());
        judged.put(Area.GROWTH, overTime && !outcome.tooShort());
        judged.put(
                Area.LIMIT,
                evidence.limits().container() != null || (evidence.limits().memory() != null && ledger));
        Set<Area> notJudged = EnumSet.allOf(Area.class);
        notJudged.removeIf(area -> judged.getOrDefault(area, false));
        // RSS grows while any JVM starts, so then only the later half counts.
        Events events = evidence.events();
        long from = events.watched().from()
                + (events.fromJvmStart() ? events.watched().millis() / 2 : 0);
        return new Coverage(notJudged, unread, unexplained(evidence, outcome, from), grownRows(evidence, from));
    }

    /** Most leaks are known by their blocks. A tracker that was there from the start has seen every one. */
    private static long unreadMalloc(Evidence evidence) {
        Ledger ledger = evidence.ledger();
        if (ledger == null || evidence.program().tracker() == ProcessFacts.Tracker.AT_START) {
            return 0;
        }
        long unread = ledger.resident(Kind.MALLOC)
                + ledger.row(Kind.MALLOC_IN_USE)
                        .filter(row -> row.basis() == Basis.ESTIMATED)
                        .map(Row::resident)
                        .orElse(0L);
        long all = ledger.rows().stream().mapToLong(Row::resident).sum();
        return unread >= Math.max(Thresholds.UNREAD_MALLOC, all / 4) ? unread : 0;
    }

    private static long unexplained(Evidence evidence, Attribution.Outcome outcome, long from) {
        Series rss =
                evidence.rss().bytes().between(from, evidence.events().watched().to());
        long grown = rss.growth();
        long rest = grown;
        for (Judgement judgement : outcome.judgements()) {
            for (Judgement each : Stream.concat(Stream.of(judgement), judgement.along().stream())
                    .toList()) {
                rest -= each.explainsGrowth() ? Math.max(each.bytes(), each.rawGrowth()) : each.rawGrowth();
            }
        }
        return rest >= Math.max(Thresholds.UNEXPLAINED_GROWTH, Math.max(rss.last() / 20, grown / 3)) ? rest : 0;
    }

    private static List<Row.Child> grownRows(Evidence evidence, long from) {
        List<Row.Child> rows = new ArrayList<>();
        evidence.rows()
                .forEach((kind, bytes) -> rows.add(new Row.Child(kind.id(), bytes.last() - bytes.at(from), null)));
        rows.removeIf(row -> row.resident() < MIB);
        rows.sort(Comparator.comparingLong(row -> -row.resident()));
        return rows;
    }
}
