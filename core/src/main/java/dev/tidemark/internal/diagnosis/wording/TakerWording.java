package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.diagnosis.catalogue.Setting;
import dev.tidemark.internal.diagnosis.rules.Judgement;
import dev.tidemark.internal.diagnosis.rules.Takers;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Rule;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.tracker.Caller;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** What is said of the lines that the tracker saw taking something other than malloc of their own. */
public final class TakerWording {
    private static final int MOST_LISTED = 4;
    private static final String DROPPED =
            "were dropped without a release: nothing refers to them, so the pool never gets them back.";

    private TakerWording() {}

    /** The sentence that follows a summary, or nothing. */
    static String summary(Judgement judgement) {
        Takers takers = judgement.takers();
        Takers.Line culprit = judgement.taker().orElse(null);
        if (takers == null || culprit == null) {
            return "";
        }
        return switch (takers.taken()) {
            case FILES -> " They are mapped at " + culprit.line().text() + ".";
            case CLASSES -> " They are defined at " + culprit.line().text() + ".";
            case PROCESSES, THREADS -> " They are started at " + culprit.line().text() + ".";
            case JVM_PART ->
                " The JVM allocates it on behalf of " + culprit.line().text() + ".";
            case BUFFERS ->
                culprit.isDropped()
                        ? " Its buffers " + DROPPED
                        : culprit.holder() == null || judgement.pile() != null
                                ? ""
                                : " Its buffers wait in "
                                        + HolderPaths.name(
                                                HolderPlace.of(culprit.holder().path())) + ".";
        };
    }

    static List<String> details(Judgement judgement) {
        Takers takers = judgement.takers();
        if (takers == null) {
            return List.of();
        }
        boolean buffers = takers.taken() == Caller.Taken.BUFFERS;
        Takers.Line culprit = takers.culprit();
        if (culprit == null && (takers.taken() == Caller.Taken.THREADS || takers.taken() == Caller.Taken.CLASSES)) {
            return List.of("Which line they come from is not certain. "
                    + (takers.taken() == Caller.Taken.THREADS ? "Threads were started" : "Classes were defined")
                    + " in that time at "
                    + Sentences.list(takers.lines().stream()
                            .limit(MOST_LISTED)
                            .map(line -> line.line().text())
                            .toList())
                    + ".");
        } else if (culprit == null) {
            String parts = "No one line has them all: "
                    + Sentences.list(takers.lines().stream()
                            .limit(MOST_LISTED)
                            .map(line -> share(takers, line))
                            .toList())
                    + ".";
            return buffers
                    ? List.of(
                            parts,
                            "A full cache has new buffers too, in place of older ones. 'tidemark holders' with --save, and later --since, shows which holder grows.")
                    : List.of(parts);
        } else if (!buffers) {
            return List.of();
        } else if (judgement.fact() == Judgement.Fact.COLLECTED) {
            return List.of("A sample of buffers was followed, and this line never released its own.");
        }
        List<String> lines =
                new ArrayList<>(List.of("A sample of buffers was followed from allocation to release. About "
                        + Sizes.of(culprit.amount()) + " that this line took during the watch is still out."));
        if (culprit.holder() != null && !culprit.isDropped()) {
            lines.add("They were not dropped."
                    + (judgement.pile() == null ? " The path is " + HolderPaths.of(culprit.holder()) + "." : ""));
        } else if (!culprit.isDropped() && judgement.pile() == null) {
            lines.add("Whether they were dropped, or are only waiting somewhere, is not known.");
        }
        return lines;
    }

    private static String share(Takers takers, Takers.Line line) {
        boolean counted = takers.taken() == Caller.Taken.FILES || takers.taken() == Caller.Taken.PROCESSES;
        return (counted
                        ? Sizes.count(line.amount()) + (line.amount() == 1 ? " is" : " are")
                        : Sizes.of(line.amount()) + " is")
                + " from " + line.line().text()
                + (line.isDropped()
                        ? " (dropped)"
                        : line.holder() == null
                                ? ""
                                : " (in "
                                        + HolderPaths.name(
                                                HolderPlace.of(line.holder().path())) + ")");
    }

    /** For buffers that are lost while the pool still has room, and so has not grown. */
    public static Finding dropped(Takers.Line line, Setting setting) {
        Entry entry = Objects.requireNonNull(line.entry());
        return new Finding(
                Rule.ORPHANED,
                Verdict.LEAK,
                "",
                entry.subject().orElseThrow(),
                line.dropped(),
                null,
                "About " + Sizes.of(line.dropped()) + " of pooled buffers from "
                        + line.line().text() + " " + DROPPED,
                List.of(
                        "A sample of buffers was followed from allocation to release. The pool grows once what it has is used up."),
                remedy(entry, setting),
                line.frames(),
                line.line(),
                List.of(),
                null);
    }

    /** A library that queues buffers releases them itself, so if they are dropped the general remedy is the one that is left. */
    static List<String> remedy(Entry entry, Setting setting) {
        return (Catalogue.queuesBuffers(entry) ? Catalogue.ofNettysPool() : entry)
                .advice(Verdict.LEAK, setting).stream()
                        .filter(line -> !line.startsWith("Who:"))
                        .toList();
    }
}
