package dev.tidemark.internal.recording.jfr;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Readings;
import dev.tidemark.internal.evidence.Rule;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.sources.live.Memory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ledgers, what else the looks saw, and the findings that were recorded, written and read. */
final class LedgerEvents {
    private static final int MAX_ITEMS = 200;
    private static final int MAX_CHILDREN = 8;
    private static final long LEAST_BLOCKS = 256 * KIB;

    private final History.Builder draft;
    private final Batches<Row> rows = new Batches<>(this::ledger);
    private List<Finding> latest = List.of();
    private @Nullable Look look;
    private History.@Nullable LedgerAt highest;
    private History.@Nullable LedgerAt highestDetailed;

    /** The events of one look, which follow its rows. Only a look with findings, even if they say "none", has its rows' children. */
    private static final class Look {
        final long time;
        final Collection<Row> rows;
        final Map<Kind, List<Row.Child>> children = new EnumMap<>(Kind.class);
        final List<Row.Child> deleted = new ArrayList<>();
        final List<Malloc.Blocks> sizes = new ArrayList<>();
        final List<Finding> findings = new ArrayList<>();
        boolean detailed;

        Look(long time, Collection<Row> rows) {
            this.time = time;
            this.rows = rows;
        }

        Ledger ledger() {
            return new Ledger(rows.stream().map(this::withChildren).toList());
        }

        private Row withChildren(Row row) {
            List<Row.Child> listed = new ArrayList<>(children.getOrDefault(row.kind(), List.of()));
            long rest = row.resident()
                    - listed.stream().mapToLong(Row.Child::resident).sum();
            if (!listed.isEmpty() && rest > 0) {
                listed.add(new Row.Child(Row.Child.OTHERS, rest, null));
            }
            return new Row(
                    row.kind(), row.resident(), row.committed(), row.reserved(), row.basis(), listed, row.hugePages());
        }
    }

    LedgerEvents(History.Builder draft) {
        this.draft = draft;
    }

    static void writeRows(Chunks chunks, long now, Ledger ledger) {
        for (Row row : ledger.rows()) {
            chunks.add(
                    EventKind.ROW,
                    now,
                    row.kind().id(),
                    row.resident(),
                    row.committed(),
                    row.reserved(),
                    row.basis() == Basis.ESTIMATED,
                    row.hugePages());
        }
    }

    static void writeChildren(Chunks chunks, long now, Ledger ledger, List<Row.Child> deleted) {
        for (Row row : ledger.rows()) {
            row.children().stream()
                    .filter(child -> child.resident() >= MIB && !child.name().equals(Row.Child.OTHERS))
                    .limit(MAX_CHILDREN)
                    .forEach(child -> write(chunks, now, row.kind(), child, false));
        }
        deleted.stream().limit(MAX_CHILDREN).forEach(files -> write(chunks, now, Kind.MAPPED_FILES, files, true));
    }

    private static void write(Chunks chunks, long now, Kind kind, Row.Child child, boolean deleted) {
        chunks.add(
                EventKind.CHILD,
                now,
                kind.id(),
                RecordingWriter.cut(child.name()),
                child.resident(),
                child.count(),
                deleted);
    }

    /** What a look saw besides its ledger. */
    static void write(Chunks chunks, long now, Memory memory) {
        Vm vm = memory.vm();
        chunks.add(
                EventKind.LOOK,
                now,
                memory.files().mappings(),
                vm == null ? null : vm.liveClasses(),
                memory.malloc().inUse(),
                memory.footprint().hugePages(),
                RecordingWriter.cut(memory.malloc().allocator()),
                vm == null
                        ? ""
                        : RecordingWriter.lines(
                                vm.traits().stream().map(Enum::name).sorted().toList()),
                RecordingWriter.lines(memory.libraries()),
                vm == null ? "" : RecordingWriter.lines(vm.heapOptions()));
        // The largest size is kept however little it holds, which shows that the sizes could be read.
        for (Malloc.Blocks blocks : memory.malloc().sizes()) {
            if (blocks.resident() >= LEAST_BLOCKS
                    || blocks.size() == memory.malloc().sizes().get(0).size()) {
                chunks.add(EventKind.BLOCKS, now, blocks.size(), blocks.count(), blocks.resident());
            }
        }
    }

    static void writeFindings(Chunks chunks, long now, String source, List<Finding> findings, Duration watched) {
        for (Finding finding : findings) {
            Duration since = finding.since();
            chunks.add(
                    EventKind.FINDING,
                    now,
                    finding.frames(),
                    source,
                    finding.verdict().id(),
                    RecordingWriter.cut(finding.subject()),
                    finding.bytes(),
                    RecordingWriter.cut(finding.summary()),
                    RecordingWriter.lines(finding.evidence()),
                    RecordingWriter.lines(finding.advice()),
                    finding.rule().id(),
                    RecordingWriter.cut(finding.account()),
                    since == null ? null : watched.minus(since).toMillis());
        }
        if (findings.isEmpty()) {
            chunks.add(
                    EventKind.FINDING,
                    now,
                    List.of(),
                    source,
                    null,
                    null,
                    0,
                    "No finding.",
                    null,
                    null,
                    null,
                    null,
                    null);
        }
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
                                event.number("hugePages"))));
    }

    private void ledger(long time, Map<String, Row> batch) {
        closeLook();
        look = new Look(time, batch.values());
        draft.add(Topic.LEDGER, time, look.ledger().byKind());
    }

    private void closeLook() {
        if (look == null) {
            return;
        }
        History.LedgerAt at = new History.LedgerAt(look.time, look.ledger(), look.findings);
        highest = highest == null || at.rss() > highest.rss() ? at : highest;
        if (look.detailed) {
            highestDetailed = highestDetailed == null || at.rss() > highestDetailed.rss() ? at : highestDetailed;
            draft.readings
                    .add(new Readings.Detail(look.time, at.ledger(), look.deleted, true))
                    .addBlocks(look.time, look.sizes);
        }
    }

    /** The look that an event of this time is a detail of. */
    private Optional<Look> detailed(long time) {
        rows.finish();
        Optional<Look> found = Optional.ofNullable(look).filter(last -> last.time == time);
        found.ifPresent(last -> last.detailed = true);
        return found;
    }

    private static <T> void addTo(List<T> items, T item) {
        if (items.size() < MAX_ITEMS) {
            items.add(item);
        }
    }

    @Nullable
    Long lastRss() {
        return look == null ? null : look.rows.stream().mapToLong(Row::resident).sum();
    }

    void child(long time, EventValues event) {
        Long count = event.known("count");
        Row.Child child =
                new Row.Child(event.text("name"), event.number("resident"), count == null ? null : count.intValue());
        detailed(time)
                .ifPresent(of -> kind(event)
                        .ifPresent(kind -> addTo(
                                event.flag("deleted")
                                        ? of.deleted
                                        : of.children.computeIfAbsent(kind, each -> new ArrayList<>()),
                                child)));
    }

    void blocks(long time, EventValues event) {
        Malloc.Blocks blocks = new Malloc.Blocks(event.number("size"), event.number("count"), event.number("resident"));
        detailed(time).filter(of -> blocks.size() > 0 && blocks.count() > 0).ifPresent(of -> addTo(of.sizes, blocks));
    }

    void look(long time, EventValues event) {
        draft.readings
                .add(Meter.MAPPINGS, time, event.known("mappings"))
                .add(Meter.CLASSES, time, event.known("classes"))
                .add(Meter.MALLOC_IN_USE, time, event.known("mallocInUse"))
                .add(Meter.HUGE_PAGES, time, event.known("hugePages"));
        List<String> traits = event.text("traits").lines().toList();
        draft.traits = Stream.of(Vm.Trait.values())
                .filter(trait -> traits.contains(trait.name()))
                .collect(Collectors.toSet());
        draft.allocator = event.text("allocator");
        draft.heapOptions = event.text("heapOptions").lines().limit(MAX_ITEMS).toList();
        draft.libraries = event.text("libraries").lines().limit(MAX_ITEMS).toList();
    }

    void finding(long time, EventValues event) {
        // What the tracker found can be made anew from its stacks.
        Look of =
                event.text("source").equals(EventKind.BY_LOOK) ? detailed(time).orElse(null) : null;
        if (of == null) {
            return;
        }
        latest = of.findings;
        for (Verdict verdict : Verdict.values()) {
            if (verdict.id().equals(event.text("verdict"))) {
                Rule rule = Stream.of(Rule.values())
                        .filter(each -> each.id().equals(event.text("rule")))
                        .findFirst()
                        .orElse(Rule.usualFor(verdict));
                Finding finding = new Finding(
                        rule,
                        verdict,
                        event.text("account"),
                        event.text("subject"),
                        event.number("bytes"),
                        null,
                        event.text("summary"),
                        event.text("evidence").lines().toList(),
                        event.text("advice").lines().toList(),
                        event.frames(),
                        null,
                        List.of(),
                        null);
                addTo(of.findings, finding);
            }
        }
    }

    void finish() {
        rows.finish();
        closeLook();
        draft.ledger = highestDetailed == null ? highest : highestDetailed;
        latest.stream().filter(LedgerEvents::restsOnMore).forEach(draft.findings::add);
    }

    /**
     * Whether a finding rests on more than the recording has, so that it cannot be made anew: on the container, on class
     * loaders, or on the block sizes that a recording without accounts did not keep.
     */
    private static boolean restsOnMore(Finding finding) {
        return finding.frames().isEmpty()
                && (finding.account().isEmpty() || finding.account().endsWith(Kind.METASPACE.id()));
    }
}
