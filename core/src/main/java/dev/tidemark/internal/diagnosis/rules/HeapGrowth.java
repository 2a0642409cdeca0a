package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.diagnosis.catalogue.Places;
import dev.tidemark.internal.evidence.Rule;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders.ClassTotal;
import dev.tidemark.internal.holders.Holders.Waiting;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a rule has found of the live objects in the Java heap over time.
 *
 * @param bytes how much they grew
 * @param now how much they hold at the end
 * @param pile their holder, if a walk or a dump has found it
 * @param lines where they were allocated, the most first
 * @param threads for virtual threads, the largest stack among those at their line, and the number of them all
 * @param type their class, where only a histogram tells of them
 */
public record HeapGrowth(
        Seen seen,
        Verdict verdict,
        long bytes,
        long now,
        Trend trend,
        @Nullable Pile pile,
        List<HeapLine> lines,
        @Nullable Waiting threads,
        @Nullable ClassTotal type) {
    public HeapGrowth {
        lines = List.copyOf(lines);
    }

    /** How it was seen. */
    public enum Seen {
        /** Walks, dumps or histograms counted what is alive. */
        COUNTED,
        /** Collections of the whole heap left ever more. */
        LEFT,
        /** Ever more outlived young collections, and no collection of the whole heap has shown how much of it is alive. */
        PROMOTED
    }

    /** The user's own step in its holder's path, or empty. */
    public String place() {
        return pile == null ? "" : HolderPlace.of(pile.holder().path());
    }

    public boolean isOfUpcallStubs() {
        return pile != null && Places.hasUpcallStubs(pile.holder());
    }

    /** The library whose native code made these objects, and keeps them by global references. */
    public Optional<Entry> library() {
        return lines.stream()
                .filter(line -> pile != null && pile.holder().path().contains(Holder.JNI_REFERENCES))
                .limit(1)
                .flatMap(line -> Catalogue.ofMethod(line.frames()).stream())
                .findFirst();
    }

    HeapGrowth heldBy(Pile other) {
        return new HeapGrowth(seen, verdict, bytes, now, trend, other, lines, threads, type);
    }

    HeapGrowth with(Verdict other) {
        return new HeapGrowth(seen, other, bytes, now, trend, pile, lines, threads, type);
    }

    public Rule rule() {
        return verdict == Verdict.CACHE || verdict == Verdict.AWAITING_GC ? Rule.usualFor(verdict) : Rule.GROWTH;
    }
}
