package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.Places;
import dev.tidemark.internal.diagnosis.catalogue.Setting;
import dev.tidemark.internal.diagnosis.rules.HeapLine;
import dev.tidemark.internal.diagnosis.rules.HolderGains;
import dev.tidemark.internal.diagnosis.rules.Holding;
import dev.tidemark.internal.diagnosis.rules.Pile;
import dev.tidemark.internal.diagnosis.rules.Thresholds;
import dev.tidemark.internal.diagnosis.rules.VirtualThreads;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Makes a finding of what a walk showed. */
public record HoldingWording(Evidence evidence, Setting setting, Holders holders) {
    static final String UNWATCHED =
            " Only weak references reach its objects, and no cleaner or finalizer is seen that would free it.";

    public Finding of(Holding holding) {
        Pile pile = holding.largest();
        boolean inHeap = holding.shown() == Holding.Shown.FILLS_THE_HEAP;
        Optional<Holders.Waiting> threads = waiting(pile).filter(group -> inHeap);
        Optional<HeapLine> line = lines(pile).stream().filter(each -> inHeap).findFirst();
        return new Finding(
                holding.rule(),
                holding.verdict(),
                "",
                subject(holding),
                holding.bytes(),
                null,
                summary(holding),
                details(holding),
                advice(holding),
                threads.map(Holders.Waiting::frames)
                        .or(() -> line.map(HeapLine::frames))
                        .orElse(List.of()),
                threads.flatMap(group -> VirtualThreads.line(evidence.program().main(), group))
                        .or(() -> line.map(HeapLine::line))
                        .orElse(null),
                pile.holder().path(),
                null);
    }

    private Optional<Holders.Waiting> waiting(Pile pile) {
        return VirtualThreads.byLine(evidence.program().main(), holders).stream()
                .filter(group -> pile.isOfVirtualThreads())
                .findFirst();
    }

    /** A tracker that came late has sampled only the newest part of a holder. */
    private List<HeapLine> lines(Pile pile) {
        List<HeapLine> lines = HeapLine.of(evidence, holders, pile.holder()::equals);
        return lines.stream().mapToLong(HeapLine::bytes).sum() >= pile.holder().heap() / 20 ? lines : List.of();
    }

    /** It is the entry's where that has one, so that every command gives a fault the same subject. */
    private static String subject(Holding holding) {
        Pile pile = holding.largest();
        if (pile.isOfVirtualThreads() && holding.shown() == Holding.Shown.FILLS_THE_HEAP) {
            return HeapWording.VIRTUAL_THREADS;
        }
        return holding.shown() == Holding.Shown.FILLS_THE_HEAP
                ? HolderPlace.of(pile.holder().path())
                : pile.subject().orElseGet(() -> pile.hasClass() ? pile.holder().type() : blocks(holding));
    }

    private static String blocks(Holding holding) {
        return holding.largest().holder().sizes().stream()
                .filter(blocks -> blocks.bytes() >= holding.bytes() / 10 * 9)
                .findFirst()
                .map(blocks -> "blocks of " + Sizes.count(blocks.size()) + " bytes")
                .orElse("malloc");
    }

    private static String contents(Holding holding) {
        Pile pile = holding.largest();
        Holder holder = pile.holder();
        String members = pile.isOfVirtualThreads()
                ? Sizes.count(holder.count(), "virtual thread")
                : HolderPaths.contents(holder.type(), holder.count());
        if (holding.shown() == Holding.Shown.FILLS_THE_HEAP) {
            return members;
        } else if (pile.subject().isPresent() || !pile.hasClass()) {
            return (pile.objects() > 0 ? Sizes.count(holding.sum(Pile::objects)) + " " : "")
                    + subject(holding)
                    + (pile.isMixed() ? " and others" : "");
        }
        return members + (holder.malloc() < holding.bytes() / 10 * 9 ? " and others" : "");
    }

    private String summary(Holding holding) {
        String size = (holders.doubt() == null ? "" : "An estimated ") + Sizes.of(holding.bytes());
        String memory = size + " in " + contents(holding);
        String held = ", held by " + HolderSentences.name(holding.largest())
                + (holding.largest().holder().malloc() < holding.bytes() / 3 * 2
                                && holding.piles().size() > 1
                        ? " and others"
                        : "");
        return switch (holding.shown()) {
            case ORPHANED ->
                memory
                        + (holding.verdict() == Verdict.LEAK
                                ? " is lost: nothing points to it, so nothing can free it."
                                : " may be lost: the walk found nothing that points to it.");
            case GARBAGE ->
                memory
                        + (holding.verdict() == Verdict.AWAITING_GC
                                ? " only waits for a collection." + Summaries.BUILDS_UP
                                : " may only be waiting for a collection.");
            case UNWATCHED -> memory + "." + UNWATCHED;
            case CACHED ->
                memory
                        + (holding.largest().entry() != null
                                        && holding.largest().entry().nature() == Nature.POOL
                                ? "." + Summaries.POOL_KEEPS
                                : held + ".");
            case PILED_UP, LENT -> memory + held + ".";
            case GAINED ->
                memory + held + ", which gained "
                        + Sizes.of(new HolderGains(evidence, holders).atLeast(holding.largest()))
                        + " during the watch. That part is reachable, so no collection frees it.";
            case PER_THREAD -> memory + held + ", with one for each thread.";
            case SOFT -> memory + held + " through soft references.";
            // Whatever a thread waits for has a reference to it, but it lives until it ends.
            case FILLS_THE_HEAP ->
                size + " of heap in " + contents(holding) + (holdsMore(holding.largest()) ? " and what they hold" : "")
                        + (holding.largest().isOfVirtualThreads() ? " that have not ended" : held) + ".";
        };
    }

    /** Whether much of a pile's heap is in other classes than that of its members. */
    private boolean holdsMore(Pile pile) {
        return pile.holder().count() > 1
                && !pile.isOfVirtualThreads()
                && holders.classes().stream()
                        .noneMatch(total -> total.name().equals(pile.holder().type())
                                && total.bytes() >= pile.holder().heap() / 2);
    }

    private List<String> details(Holding holding) {
        Pile pile = holding.largest();
        List<String> lines = new ArrayList<>(HolderSentences.details(pile));
        long resident = holding.sum(Pile::resident);
        Holders.Heap heap = holders.heap();
        if (holding.shown() == Holding.Shown.FILLS_THE_HEAP) {
            lines.add("That is " + Sizes.percent(holding.bytes(), heap.live()) + " of the " + Sizes.of(heap.live())
                    + " that are alive"
                    + (heap.max() == null ? "." : ", in a heap of at most " + Sizes.of(heap.max()) + "."));
            waiting(pile)
                    .ifPresent(group -> lines.add(Sizes.count(group.count()) + " of them wait at the line below."));
            HeapWording.allocatedAt(lines(pile), pile.isOfVirtualThreads()).ifPresent(lines::add);
            if (holding.verdict() == Verdict.CACHE) {
                lines.add(
                        Places.isCapped(pile.holder())
                                ? "It is of a kind that has a cap, or whose entries expire."
                                : "It kept its size while the program was at work, as a cache that has filled does.");
            }
        } else {
            if (resident < holding.bytes() / 3 * 2) {
                lines.add("This counts what is allocated. About " + Sizes.of(resident) + " of it is resident.");
            }
            if (pile.holder().heap() >= Thresholds.NOTABLE) {
                lines.add("It has " + Sizes.of(pile.holder().heap()) + " of heap too.");
            }
            if (pile.entry() == null && pile.isOrphaned()) {
                AccountDetails.foreignLibraries(evidence).ifPresent(lines::add);
            } else if (pile.entry() != null && !pile.isOrphaned()) {
                long blocks = holding.sum(each -> each.holder().sizes().stream()
                        .limit(1)
                        .mapToLong(Malloc.Blocks::count)
                        .sum());
                lines.addAll(pile.entry().facts(blocks, holding.bytes()));
            }
        }
        if (holding.shown() == Holding.Shown.LENT) {
            lines.add("The pool cannot take these buffers back while they are there.");
        } else if (holding.shown() == Holding.Shown.SOFT) {
            lines.add(
                    "The JVM drops these when they go unused or its heap runs short, and takes no heed of their native memory.");
        }
        HolderSentences.doubt(holders).ifPresent(lines::add);
        return lines;
    }

    private List<String> advice(Holding holding) {
        Pile pile = holding.largest();
        boolean inHeap = holding.shown() == Holding.Shown.FILLS_THE_HEAP;
        List<String> lines =
                new ArrayList<>(HolderSentences.remedy(pile, inHeap ? null : pile.entry(), holding.verdict(), setting));
        boolean urgent = holding.verdict() == Verdict.LEAK || holding.verdict() == Verdict.SUSPECT;
        HolderSentences.betterWalk(evidence).ifPresent(lines::add);
        if (urgent
                && !inHeap
                && evidence.program().attach()
                && !evidence.program().tracked()) {
            lines.add("Code: if it still grows, " + Sentences.command("leaks", "", evidence)
                    + " names the line that allocates it");
        }
        if (holding.shown() == Holding.Shown.GAINED
                && evidence.events().lastForced().isPresent()) {
            lines.add("Check: " + Sentences.command("leaks", "--gc --for 2m", evidence)
                    + " shows whether that goes on, and names its line");
        } else if (holding.shown() == Holding.Shown.GAINED) {
            lines.add("Code: " + Sentences.command("leaks", "--gc", evidence)
                    + " (pauses the JVM) tells it from the garbage, and names its line");
        } else if (pile.isHeld()
                && inHeap
                && urgent
                && evidence.program().attach()
                && !evidence.events().continuous()) {
            lines.add("Code: " + Sentences.command("leaks", "", evidence)
                    + " shows whether it grows, and names the line");
        } else if (pile.isHeld()
                && evidence.program().pid() != null
                && (urgent || !evidence.events().continuous())) {
            lines.add("Check: " + Sentences.command("holders", "--save a.json", evidence)
                    + ", and later --since a.json, shows whether it grows");
        }
        return lines;
    }
}
