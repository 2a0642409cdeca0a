package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Census;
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
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * What the evidence allowed us to judge, and what stands in the way of an all-clear even with no finding.
 *
 * @param unreadMalloc the resident bytes of malloc whose blocks were not read, if they are many, and otherwise 0
 * @param unexplained by how much RSS grew beyond what the judgements explain, if that is notable, and otherwise 0
 * @param tooMuch whether that rules out an all-clear
 * @param rows how much the rows that no judgement explains grew, by their ids, the largest first. It is empty if that is unknown
 */
public record Coverage(
        Set<Area> notJudged, long unreadMalloc, long unexplained, boolean tooMuch, List<Row.Child> rows) {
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

    public static Coverage of(Evidence evidence, Identified root, Attribution.Outcome outcome, HeapRule.Outcome heap) {
        long unread = unreadMalloc(evidence);
        boolean ledger = evidence.ledger() != null;
        boolean overTime = evidence.rss()
                .all()
                .anyMatch(account -> evidence.watched(account.bytes()).size() > 1);
        Map<Area, Boolean> judged = new EnumMap<>(Area.class);
        // One walk does not show whether the heap grew.
        judged.put(
                Area.HEAP,
                heap.judged()
                        || ((evidence.program().walkedInFull()
                                        || evidence.censuses().stream().anyMatch(Census::isWhole))
                                && !overTime
                                && evidence.events().watched().millis() == 0));
        judged.put(Area.MALLOC, unread == 0 && (ledger || evidence.program().tracked()));
        judged.put(Area.THREADS, ledger || !evidence.meter(Meter.THREADS).isEmpty());
        judged.put(
                Area.CLASSES,
                (ledger
                                && (!overTime
                                        || evidence.watched(evidence.rows()
                                                                .getOrDefault(Kind.METASPACE, Series.UNKNOWN))
                                                        .size()
                                                > 1))
                        || evidence.rss().all().anyMatch(account -> account.type() == Account.Type.JVM_CATEGORY));
        judged.put(
                Area.MAPPINGS,
                ledger
                        && (!overTime
                                || evidence.watched(evidence.rows().getOrDefault(Kind.MAPPED_FILES, Series.UNKNOWN))
                                                .size()
                                        > 1));
        judged.put(Area.DESCRIPTORS, evidence.meter(Meter.DESCRIPTORS).size() > 1 && !outcome.tooShort());
        judged.put(Area.CHILD_PROCESSES, evidence.meter(Meter.CHILDREN).size() > (overTime ? 1 : 0));
        judged.put(Area.GROWTH, (overTime && !outcome.tooShort()) || heap.judged());
        judged.put(
                Area.LIMIT,
                evidence.limits().container() != null || (evidence.limits().memory() != null && ledger));
        Set<Area> notJudged = EnumSet.allOf(Area.class);
        notJudged.removeIf(area -> judged.getOrDefault(area, false));
        // RSS grows while any JVM starts, so then only the later half counts.
        Events events = evidence.events();
        long from = events.watched().from()
                + (events.fromJvmStart() ? events.watched().millis() / 2 : 0);
        Series rss = evidence.rss().bytes().between(from, events.watched().to());
        List<Judgement> all = outcome.judgements().stream()
                .flatMap(judgement -> Stream.concat(Stream.of(judgement), judgement.along().stream()))
                .filter(judgement -> !judgement.seen().account().type().isBesideRss())
                .toList();
        ToLongFunction<Judgement> growth =
                each -> each.explainsGrowth() ? Math.max(each.bytes(), each.rawGrowth()) : each.rawGrowth();
        long allocated =
                all.stream().filter(Judgement::isAllocated).mapToLong(growth).sum();
        // Once what is alive has been judged, the rest of the heap's growth is garbage.
        Series resident = evidence.rows().getOrDefault(Kind.JAVA_HEAP, Series.UNKNOWN);
        long ofHeap = !heap.judged()
                ? 0
                : resident.size() > 1
                        ? Math.max(0, resident.last() - resident.at(from))
                        : heap.found().isEmpty() ? 0 : rss.growth();
        boolean stubs = heap.found().stream().anyMatch(HeapGrowth::isOfUpcallStubs);
        // The last ledger is from after our collection, so it does not have the garbage whose pages went then.
        long givenBack = Math.max(
                0, rss.last() - evidence.collected(evidence.rss().bytes()).last());
        long rest = rss.growth()
                - givenBack
                - ofHeap
                - (stubs ? evidence.growthOf(Kind.CODE_CACHE) : 0)
                - Math.min(allocated, evidence.nativeGrowth())
                - all.stream()
                        .filter(each -> !each.isAllocated())
                        .mapToLong(growth)
                        .sum();
        long unexplained =
                rest >= Math.max(Thresholds.UNEXPLAINED_GROWTH, Math.max(rss.last() / 20, rss.growth() / 3)) ? rest : 0;
        List<Row.Child> rows = grownRows(evidence, all, from);
        rows.removeIf(row -> (heap.judged() && row.name().equals(Kind.JAVA_HEAP.id()))
                || (stubs && row.name().equals(Kind.CODE_CACHE.id())));
        // Between two looks, nothing at all has shown what became of the heap's objects.
        long ordinary = rows.stream()
                .filter(row -> (row.name().equals(Kind.JAVA_HEAP.id()) && events.continuous())
                        || row.name().equals(Kind.MALLOC_RETAINED.id()))
                .mapToLong(Row.Child::resident)
                .sum();
        long ofJvm = root.all()
                .filter(part -> part.level() == Identified.Level.API && part.nature() == Nature.JVM)
                .mapToLong(part -> part.account()
                        .bytes()
                        .between(from, events.watched().to())
                        .growth())
                .sum();
        long others = rows.stream().mapToLong(Row.Child::resident).sum() - ordinary - ofJvm;
        boolean tooMuch = (unexplained > 0 && others >= Thresholds.UNEXPLAINED_GROWTH)
                || unexplained - Math.min(ordinary + ofJvm, Thresholds.ORDINARY_GROWTH - Thresholds.UNEXPLAINED_GROWTH)
                        >= Thresholds.UNEXPLAINED_GROWTH;
        return new Coverage(notJudged, unread, unexplained, tooMuch, rows);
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

    private static List<Row.Child> grownRows(Evidence evidence, List<Judgement> judgements, long from) {
        List<Row.Child> rows = new ArrayList<>();
        evidence.rows().forEach((kind, bytes) -> {
            Set<String> accounts =
                    switch (kind) {
                        case MALLOC, MALLOC_IN_USE, NATIVE_MAPPINGS, UNATTRIBUTED -> Set.of(kind.id(), Account.NATIVE);
                        default -> Set.of(kind.id());
                    };
            if (judgements.stream()
                    .filter(Judgement::explainsGrowth)
                    .flatMap(judgement -> Stream.concat(
                            judgement.above().stream(),
                            Stream.of(judgement.seen().account())))
                    .noneMatch(account -> accounts.contains(account.name()))) {
                rows.add(new Row.Child(kind.id(), bytes.last() - bytes.at(from), null));
            }
        });
        rows.removeIf(row -> row.resident() < MIB);
        rows.sort(Comparator.comparingLong(row -> -row.resident()));
        return rows;
    }
}
