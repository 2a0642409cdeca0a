package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.diagnosis.rules.SizeRule;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.tracker.Ending;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The sentences on the diagnosis as a whole: an all-clear, or why there can be none, and what was not judged. */
public record ConclusionWording(Evidence evidence, Coverage coverage) {
    private static final int ROWS_NAMED = 3;
    private static final String ONLY_TOTALS =
            "these figures do not show what is inside the JVM. 'tidemark memory PID' on the running program does.";

    /** What stands in the way of an all-clear, other than a finding. */
    public List<String> doubts(boolean tooShort, List<String> unclear, long unconfirmedHeap, boolean anyFinding) {
        List<String> doubts = new ArrayList<>();
        Ending ending = evidence.events().ending();
        String longer = ending == null || ending.how() == Ending.How.STOPPED ? " Watch it for longer." : "";
        if (tooShort) {
            doubts.add("Too little to go on: it takes some seconds of readings to tell growth from chance." + longer);
        } else if (!unclear.isEmpty()) {
            doubts.add("Too little to go on: " + Sentences.list(unclear) + ", but not steadily." + longer);
        } else if (unconfirmedHeap > 0) {
            doubts.add((anyFinding ? "Not explained: " : "No verdict: ") + unconfirmed(unconfirmedHeap));
        } else if (coverage.tooMuch()) {
            doubts.add((anyFinding ? "Not explained: " : "No verdict: ") + growth(anyFinding));
        }
        if (!anyFinding
                && coverage.unreadMalloc() > 0
                && !(evidence.program().tracked()
                        && evidence.events().continuous()
                        && evidence.program().pid() != null)) {
            doubts.add("No verdict: malloc holds " + Sizes.of(coverage.unreadMalloc())
                    + " in blocks that were not all read.");
        } else if (!anyFinding
                && coverage.notJudged().contains(Coverage.Area.HEAP)
                && unconfirmedHeap == 0
                && evidence.rss().all().allMatch(account -> account.bytes().isEmpty() && account.peak() == null)) {
            doubts.add("No verdict: " + withoutResidentMemory());
        }
        if (doubts.isEmpty()
                && !anyFinding
                && coverage.notJudged()
                        .containsAll(List.of(
                                Coverage.Area.HEAP,
                                Coverage.Area.MALLOC,
                                Coverage.Area.CLASSES,
                                Coverage.Area.GROWTH))) {
            doubts.add("No verdict: " + ONLY_TOTALS);
        }
        long withoutHolder = SizeRule.withoutHolder(evidence);
        if (withoutHolder > 0) {
            doubts.add((anyFinding ? "Not explained: " : "No verdict: ") + "the walk found no holder for "
                    + Sizes.of(withoutHolder) + " of malloc, and could not confirm that it is lost. "
                    + Sentences.command("holders", "--pause", evidence) + " can.");
        }
        if (doubts.isEmpty() && !anyFinding && hasUnjudgedHeap()) {
            doubts.add("No verdict: much of the Java heap has outlived a collection, and it was not all walked. "
                    + Sentences.command("holders", "", evidence) + " shows who holds it.");
        }
        return doubts;
    }

    private String withoutResidentMemory() {
        Holders holders = evidence.program().holders();
        if (holders != null && holders.doubt() != null) {
            return "no holder stands out in the part that was read.";
        }
        return evidence.meter(Meter.HEAP_SURVIVED).isEmpty()
                ? ONLY_TOTALS
                : "too few collections of the whole Java heap ran to tell whether what is alive grows. It takes a longer run.";
    }

    private String unconfirmed(long bytes) {
        if (evidence.censuses().size() > 1) {
            return "the live Java heap gained " + Sizes.of(bytes)
                    + ", but was not seen to grow steadily. Watch it for longer.";
        }
        return "the Java heap gained " + Sizes.of(bytes)
                + ", and too few collections of all of it ran to tell whether that is garbage. "
                + (evidence.program().pid() == null
                        ? "'tidemark leaks PID' on the running program"
                        : Sentences.command("leaks", "--gc", evidence))
                + " tells.";
    }

    private boolean hasUnjudgedHeap() {
        return !evidence.events().continuous()
                && SizeRule.mayHaveLargeHeap(evidence)
                && !evidence.program().walkedInFull();
    }

    private String growth(boolean anyFinding) {
        List<Row.Child> rows = coverage.rows().stream()
                .filter(row -> row.resident() >= coverage.unexplained() / 10)
                .limit(ROWS_NAMED)
                .toList();
        String lead = "RSS grew by " + Sizes.of(coverage.unexplained()) + (anyFinding ? " more" : "")
                + (evidence.events().fromJvmStart() ? " in the later half of the run" : "");
        if (rows.stream().mapToLong(Row.Child::resident).sum() < coverage.unexplained() / 3) {
            return lead
                    + Stream.ofNullable(evidence.ledger())
                            .flatMap(ledger -> ledger.rows().stream())
                            .max(Comparator.comparingLong(Row::resident))
                            .map(row -> ". Nothing shows in which row; the largest is '"
                                    + row.kind().label() + "', with " + Sizes.of(row.resident()) + ".")
                            .orElse(". Nothing shows in which row of the ledger.");
        }
        return lead + ", in the " + (rows.size() == 1 ? "row " : "rows ")
                + Sentences.list(rows.stream()
                        .map(row -> "'" + Kind.labelOf(row.name()) + "'")
                        .toList()) + "."
                + (rows.get(0).name().equals(Kind.JAVA_HEAP.id())
                        ? " Garbage grows the Java heap just as a leak does. "
                                + Sentences.command("leaks", "", evidence) + " tells them apart."
                        : "");
    }

    public String allClear() {
        boolean watched = evidence.events().continuous() && evidence.program().pid() != null;
        return (watched ? "No leak seen." : "Nothing stands out.")
                + (coverage.unexplained() > 0 ? " " + growth(false) : "")
                + Stream.ofNullable(evidence.ledger())
                        .filter(ledger -> !evidence.events().continuous() && evidence.size() > 0)
                        .flatMap(ledger -> ledger.rows().stream())
                        .max(Comparator.comparingLong(Row::resident))
                        .map(row -> " The largest part is " + row.kind().label() + ", at "
                                + Sizes.percent(
                                        row.resident(),
                                        evidence.now(evidence.rss().bytes())) + " of RSS.")
                        .orElse("");
    }

    /** {@code Judged: malloc and threads. Not judged: the Java heap.} */
    public String scope() {
        List<String> judged = new ArrayList<>();
        List<String> notJudged = new ArrayList<>();
        for (Coverage.Area area : Coverage.Area.values()) {
            (coverage.notJudged().contains(area) ? notJudged : judged).add(label(area));
        }
        return (judged.isEmpty() ? "" : "Judged: " + Sentences.list(judged) + (notJudged.isEmpty() ? "." : ". "))
                + (notJudged.isEmpty() ? "" : "Not judged: " + Sentences.list(notJudged) + ".");
    }

    private static String label(Coverage.Area area) {
        return switch (area) {
            case HEAP -> "what is in the Java heap";
            case MALLOC -> "malloc";
            case THREADS -> "threads";
            case CLASSES -> "classes";
            case MAPPINGS -> "mappings";
            case DESCRIPTORS -> "file descriptors";
            case GROWTH -> "growth over time";
            case LIMIT -> "the container's limit";
            case CHILD_PROCESSES -> "child processes";
        };
    }
}
