package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.diagnosis.catalogue.Places;
import dev.tidemark.internal.diagnosis.catalogue.Setting;
import dev.tidemark.internal.diagnosis.rules.HeapGrowth;
import dev.tidemark.internal.diagnosis.rules.HeapLine;
import dev.tidemark.internal.diagnosis.rules.LiveHeap;
import dev.tidemark.internal.diagnosis.rules.Pile;
import dev.tidemark.internal.diagnosis.rules.Trend;
import dev.tidemark.internal.diagnosis.rules.VirtualThreads;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Rule;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.tracker.Frame;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Makes findings of the Java heap's course, and of its garbage. */
public record HeapWording(Evidence evidence, Setting setting, LiveHeap heap) {
    public static final String SUBJECT = "Java heap";
    static final String VIRTUAL_THREADS = "virtual threads";
    static final String UPCALL_STUBS = "upcall stubs in the code cache";
    static final String END_THREADS =
            "Fix: interrupt each thread once its work is no longer needed, as when the call that it watches has returned.";

    public Finding of(HeapGrowth growth) {
        Pile pile = growth.pile();
        Holders.Waiting threads = growth.threads();
        Holders.ClassTotal type = growth.type();
        HeapLine line = growth.lines().isEmpty() ? null : growth.lines().get(0);
        Events events = evidence.events();
        return new Finding(
                growth.rule(),
                growth.verdict(),
                "",
                threads != null
                        ? VIRTUAL_THREADS
                        : pile != null
                                ? growth.library()
                                        .flatMap(Entry::subject)
                                        .orElse(growth.isOfUpcallStubs() ? UPCALL_STUBS : growth.place())
                                : type != null ? type.name() : SUBJECT,
                growth.bytes(),
                events.timed()
                        ? Duration.ofMillis(Math.max(
                                0, growth.trend().since() - events.watched().from()))
                        : null,
                summary(growth),
                details(growth),
                advice(growth),
                threads != null ? threads.frames() : line == null ? List.of() : line.frames(),
                threads != null ? waitingAt(threads).orElse(null) : line == null ? null : line.line(),
                pile == null || threads != null ? List.of() : pile.holder().path(),
                null);
    }

    private Optional<Frame> waitingAt(Holders.Waiting threads) {
        return VirtualThreads.line(evidence.program().main(), threads);
    }

    private String summary(HeapGrowth growth) {
        Trend trend = growth.trend();
        Duration span = hasLevelledOff(trend) ? Duration.ofMillis(trend.lastRise() - trend.since()) : trend.span();
        String time = evidence.events().timed() ? " in " + Sizes.span(span) : "";
        Holders.Waiting threads = growth.threads();
        if (threads != null) {
            return Sizes.count(threads.count(), "virtual thread") + " wait"
                    + waitingAt(threads).map(line -> " at " + line.text()).orElse("")
                    + (growth.seen() == HeapGrowth.Seen.COUNTED
                            ? ", " + Sizes.count(trend.growth()) + " more" + time + ". They hold "
                                    + Sizes.of(growth.now()) + " of heap."
                            : ", and the live heap grew by " + Sizes.of(growth.bytes()) + time + ".");
        }
        Pile pile = growth.pile();
        if (pile != null && growth.isOfUpcallStubs()) {
            return "FFM's upcall stubs pile up. The code cache grew by " + Sizes.of(evidence.growthOf(Kind.CODE_CACHE))
                    + " and the heap by " + Sizes.of(growth.bytes()) + time + "."
                    + (growth.verdict() == Verdict.AWAITING_GC
                            ? " Their arenas only wait for a collection." + Summaries.BUILDS_UP
                            : "");
        }
        if (growth.verdict() == Verdict.AWAITING_GC) {
            return "The Java heap grew by " + Sizes.of(growth.bytes()) + time + ", with what native code keeps for "
                    + growth.library().flatMap(Entry::subject).orElse("its objects")
                    + ". Those only wait for a collection." + Summaries.BUILDS_UP;
        }
        Holders.ClassTotal type = growth.type();
        String what =
                growth.seen() == HeapGrowth.Seen.PROMOTED ? "The old objects in the Java heap" : "The live Java heap";
        return what + " grew by " + Sizes.of(growth.bytes()) + time
                + (evidence.events().timed() && trend.grows()
                        ? " (" + Sizes.rate(growth.bytes(), trend.span()) + ")"
                        : "")
                + (pile != null
                        ? ", held by " + HolderSentences.name(pile)
                        : type != null
                                ? ", with " + Sizes.count(type.count()) + " more " + HolderPaths.name(type.name())
                                : "")
                + (hasLevelledOff(trend) ? ", and then levelled off." : ".");
    }

    private static boolean hasLevelledOff(Trend trend) {
        return !trend.grows() && trend.shape() != Trend.Shape.UNCLEAR;
    }

    private List<String> details(HeapGrowth growth) {
        List<String> lines = new ArrayList<>();
        Pile pile = growth.pile();
        if (pile != null && growth.threads() == null) {
            lines.addAll(HolderSentences.details(pile));
        }
        allocatedAt(growth.lines(), growth.threads() != null).ifPresent(lines::add);
        if (growth.verdict() == Verdict.AWAITING_GC) {
            return lines;
        }
        lines.add(
                switch (growth.seen()) {
                    case COUNTED ->
                        (pile == null ? "" : "It now holds " + Sizes.of(growth.now()) + ". ")
                                + (evidence.censuses()
                                                .get(0)
                                                .holders()
                                                .holders()
                                                .isEmpty()
                                        ? "This rests on "
                                                + Sizes.count(heap.counted().size(), "histogram")
                                                + ". Those of jcmd count only what is alive, but jmap needs -histo:live for that."
                                        : "Only what is alive was counted, "
                                                + Sizes.count(heap.counted().size(), "time")
                                                + ", so this is not garbage.");
                    case LEFT ->
                        "Collections of the whole heap did not free it: the last one left " + Sizes.of(growth.now())
                                + ".";
                    case PROMOTED ->
                        "They outlived young collections. No collection of the whole heap ran meanwhile, so they may be garbage, such as what a cache has evicted.";
                });
        if (growth.verdict() == Verdict.CACHE && pile != null && growth.trend().grows()) {
            lines.add(
                    pile.has(Holder.Trait.SOFT)
                            ? "Only soft references reach it, so the JVM drops it before it runs out of heap."
                            : Places.hasSessions(pile.holder())
                                    ? "These are HTTP sessions, which stop growing once the first of them time out."
                                    : "It is of a kind that has a cap, and stops growing there.");
        } else if (growth.trend().shape() == Trend.Shape.HIGHER && growth.verdict() == Verdict.SUSPECT) {
            lines.add("Two readings cannot tell steady growth from one step.");
        } else if (growth.trend().shape() == Trend.Shape.UNCLEAR) {
            lines.add("It is one array, which grows in steps. That it stands still now does not show a cap.");
        } else if (hasLevelledOff(growth.trend())) {
            lines.add(
                    growth.verdict() == Verdict.SUSPECT
                            ? "The program has allocated almost nothing since, so this may be a leak that only rests. Watch it again while it is at work."
                            : "A leak looks the same once the work that feeds it has stopped.");
        }
        if (evidence.events().exhausted() == Exhaustion.HEAP) {
            lines.add("The JVM then ran out of heap.");
        } else if (heap.isTooSmall()) {
            lines.add((heap.filled() == null ? "The heap is now full: " : "It filled the heap: ") + fullness() + ".");
        } else if (growth.isOfUpcallStubs()) {
            lines.add(
                    "Each stub stays in the code cache until its arena is closed. Once that cache is full, the JVM stops compiling, and new stubs fail.");
        } else if ((growth.verdict() != Verdict.CACHE && !hasLevelledOff(growth.trend()))
                || (pile != null && growth.trend().grows() && !pile.has(Holder.Trait.SOFT))) {
            timeLeft(growth).ifPresent(lines::add);
        }
        return lines;
    }

    /** {@code 480 of 512 MiB are alive, and collections stop the program for 62% of the time}. */
    String fullness() {
        Double paused = heap.paused();
        Long max = heap.max();
        Series.Reading filled = heap.filled();
        if (filled != null && max != null) {
            return Sizes.of(filled.value()) + " of " + Sizes.of(max) + " was alive"
                    + (evidence.events().timed()
                            ? ", "
                                    + Sizes.span(Duration.ofMillis(filled.millis()
                                            - evidence.events().watched().from()))
                                    + " in"
                            : "")
                    + ". It was emptied later, as after an OutOfMemoryError, or when soft references are dropped";
        }
        return (heap.isCounted() || heap.exact() ? "" : "up to ")
                + Sizes.of(Objects.requireNonNullElse(heap.live(), 0L)) + " is alive"
                + (max == null ? "" : " of at most " + Sizes.of(max))
                + (paused == null || paused < 0.05
                        ? ""
                        : ", and collections stop the program for " + Math.round(100 * paused) + "% of the time");
    }

    static Optional<String> allocatedAt(List<HeapLine> lines, boolean ofThreads) {
        List<String> named = lines.stream()
                .filter(line -> line.line() != null)
                .map(line -> Objects.requireNonNull(line.line()).text() + " (" + Math.round(100 * line.share()) + "%)")
                .toList();
        return named.isEmpty()
                ? Optional.empty()
                : Optional.of("By samples, " + (ofThreads ? "they and what they hold are" : "it is") + " allocated at "
                        + Sentences.list(named) + ".");
    }

    private Optional<String> timeLeft(HeapGrowth growth) {
        Long max = heap.max();
        return Forecast.untilHeapIsFull(evidence, heap, List.of(growth))
                .map(left -> "At this rate, it alone fills the heap of " + Sizes.of(Objects.requireNonNull(max))
                        + " in " + Sizes.span(left) + ".");
    }

    private List<String> advice(HeapGrowth growth) {
        Pile pile = growth.pile();
        if (growth.threads() != null) {
            return List.of(END_THREADS);
        } else if (growth.library().isPresent()) {
            return growth.library().get().advice(growth.verdict(), setting);
        } else if (pile != null && Places.hasSessions(pile.holder())) {
            return List.of(
                    "Check: that sessions time out well before the heap is full. A client that keeps no cookie gets a new one with each request.");
        } else if (growth.verdict() == Verdict.CACHE) {
            return pile != null && pile.has(Holder.Trait.SOFT)
                    ? List.of()
                    : List.of("Check: that the heap has room for it when it is full.");
        }
        List<String> lines = new ArrayList<>(pile == null ? List.of() : Places.advice(pile.holder(), setting));
        if (pile != null && lines.isEmpty()) {
            lines.add(HolderPlace.insideJdk(pile.holder().path())
                    .map(field -> "Check: the objects pile up inside the JDK, in " + HolderPaths.name(field)
                            + ". Look for a call that clears that object, or keep it for less time.")
                    .orElse("Fix: remove from " + HolderSentences.name(pile)
                            + " what is no longer needed, or give it a cap. A larger heap only puts off the end."));
        }
        if (pile == null) {
            lines.add(
                    evidence.program().pid() != null
                            ? "Who: " + Sentences.command("holders", "--pause", evidence)
                                    + " names the field that holds it"
                            : "Who: 'tidemark leaks PID' on the running program names "
                                    + (growth.lines().isEmpty() ? "the line, and " : "") + "the field that holds it");
        }
        if (growth.seen() == HeapGrowth.Seen.PROMOTED && evidence.program().pid() != null) {
            lines.add("Check: " + Sentences.command("leaks", "--gc", evidence)
                    + " collects first, and so tells it from garbage");
        } else if (evidence.program().pid() != null
                && evidence.events().continuous()
                && (pile == null || Places.advice(pile.holder(), setting).isEmpty())) {
            lines.add("Check: if its entries expire, or it has a cap, a longer --for shows it level off.");
        }
        return lines;
    }

    public Finding garbage(long bytes) {
        long live = Objects.requireNonNull(heap.live());
        return new Finding(
                Rule.AWAITING_GC,
                Verdict.AWAITING_GC,
                "",
                SUBJECT,
                bytes,
                null,
                "The Java heap only looks large: " + Sizes.of(bytes) + " of its older objects is garbage, and "
                        + Sizes.of(live) + " is alive.",
                List.of("The collector frees it when it needs the room. Until then it counts as resident memory."),
                List.of("Size: " + Sentences.command("size", "", evidence) + " says how small the heap can be"),
                List.of(),
                null,
                List.of(),
                null);
    }

    /** One histogram has no holders, so its largest class has to stand for one. */
    public Finding largeClass(Holders.ClassTotal type, Holders histogram) {
        Holders.ClassTotal largest = histogram.classes().get(0);
        return new Finding(
                Rule.LARGE,
                Verdict.SUSPECT,
                "",
                type.name(),
                type.bytes(),
                null,
                "The heap has " + Sizes.count(type.count()) + " " + HolderPaths.name(type.name()) + ", which take "
                        + Sizes.of(type.bytes()) + " of its "
                        + Sizes.of(histogram.heap().live()) + " themselves.",
                largest.equals(type)
                        ? List.of()
                        : List.of("Most bytes are in " + HolderPaths.name(largest.name()) + " ("
                                + Sizes.of(largest.bytes()) + "). A histogram does not say whose those are."),
                List.of(
                        "Who: 'tidemark holders PID' on the running program, or on a heap dump, names the field that holds them",
                        "Check: two more histograms, some minutes apart, show whether they grow."),
                List.of(),
                null,
                List.of(),
                null);
    }
}
