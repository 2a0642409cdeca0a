package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.diagnosis.catalogue.Places;
import dev.tidemark.internal.diagnosis.catalogue.Setting;
import dev.tidemark.internal.diagnosis.rules.Pile;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a finding says of a holder, whichever rule made it. */
final class HolderSentences {
    private HolderSentences() {}

    static String name(Pile pile) {
        return HolderPaths.name(HolderPlace.of(pile.holder().path()));
    }

    /** The path and what lies at its end, and whatever else the walk knows of it. */
    static List<String> details(Pile pile) {
        Holder holder = pile.holder();
        List<String> lines = new ArrayList<>();
        if (!holder.path().isEmpty() && pile.isHeld()) {
            lines.add("The path is " + HolderPaths.of(holder) + ".");
        } else if (pile.hasClass() || !holder.sizes().isEmpty()) {
            lines.add("It includes "
                    + (pile.hasClass() ? HolderPaths.contents(holder.type(), holder.count()) : largestSize(holder))
                    + ".");
        }
        if (holder.task() != null) {
            lines.add("One of these threads runs " + holder.task() + ".");
        }
        if (holder.alsoHeldBy() != null && pile.isHeld() && !holder.path().contains(holder.alsoHeldBy())) {
            lines.add(HolderPaths.name(holder.alsoHeldBy()) + " reaches it too, or a part of it.");
        }
        return lines;
    }

    private static String largestSize(Holder holder) {
        Malloc.Blocks blocks = holder.sizes().get(0);
        return Sizes.count(blocks.count(), "block") + " of " + Sizes.count(blocks.size()) + " bytes";
    }

    static Optional<String> doubt(@Nullable Holders holders) {
        return Optional.ofNullable(holders)
                .map(Holders::doubt)
                .map(doubt -> "The holder is estimated. " + HolderPaths.doubt(doubt));
    }

    /** The command that leaves no doubt, if the walk has left some and there is one. */
    static Optional<String> betterWalk(Evidence evidence) {
        return Optional.ofNullable(evidence.program().holders())
                .map(Holders::doubt)
                .map(doubt -> switch (doubt) {
                    case MOVED, OUTRUN -> "--pause";
                    case OUT_OF_TIME -> "--budget 5m";
                    case DAMAGED, INTERRUPTED, OUT_OF_ROOM, SWAPPED, CUT_SHORT -> "";
                })
                .filter(options -> !options.isEmpty())
                .map(options -> "Who: " + Sentences.command("holders", options, evidence) + " gives a whole answer");
    }

    /** The remedy for memory whose holder is known. The entry's ways to find that holder are left out. */
    static List<String> remedy(Pile pile, @Nullable Entry entry, Verdict verdict, Setting setting) {
        if (verdict == Verdict.CACHE
                && Places.isOnePerThread(pile.holder())
                && (entry == null || !entry.nature().keptOnPurpose())) {
            return Places.advice(pile.holder(), setting);
        }
        List<String> lines = new ArrayList<>(entry == null ? List.of() : entry.advice(verdict, setting));
        lines.removeIf(line -> line.startsWith("Who:") && !pile.isOrphaned());
        if (verdict != Verdict.CACHE) {
            lines.addAll(Places.advice(pile.holder(), setting));
        }
        if (pile.lent() && isLibrarysQueue(pile)) {
            // A library's queue releases its buffers itself, once it is done with them.
            return Catalogue.ofQueue(pile.holder().path())
                    .map(sender -> sender.advice(verdict, setting))
                    .orElse(
                            List.of(
                                    "Check: what adds to this queue faster than it is emptied. Its buffers are in use, and are not yours to release."));
        } else if (!lines.isEmpty()) {
            return lines;
        } else if (pile.isOfVirtualThreads()) {
            return List.of(HeapWording.END_THREADS);
        } else if (pile.isOrphaned() || pile.mayOutliveItsObjects()) {
            return List.of("Fix: free or close each object before the last reference to it is dropped.");
        } else if (pile.awaitsGc()) {
            return List.of("Fix: close or reuse the objects that hold it, instead of leaving them to the collector.");
        }
        return verdict == Verdict.CACHE || pile.has(Holder.Trait.JVM)
                ? List.of()
                : List.of("Check: whether all of this is still needed, and what limits it.");
    }

    private static boolean isLibrarysQueue(Pile pile) {
        return pile.holder().path().stream()
                .filter(HolderPlace::isField)
                .reduce((earlier, later) -> later)
                .filter(Catalogue::isLibraryClass)
                .isPresent();
    }
}
