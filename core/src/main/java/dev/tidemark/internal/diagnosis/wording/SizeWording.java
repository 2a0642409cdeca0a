package dev.tidemark.internal.diagnosis.wording;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.rules.Sizing;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;

/** The sentences on what to set, for {@code size} and for every finding about a limit. */
public record SizeWording(Evidence evidence, Sizing sizing) {
    public String summary(Sizing.Plan plan, boolean proposed) {
        if (!plan.fits()) {
            return "The live data does not fit: a limit of " + Sizes.of(plan.limit()) + " leaves "
                    + Sizes.of(plan.heap()) + " for a heap that has " + Sizes.of(plan.live())
                    + " alive. It needs a limit of " + Sizes.of(sizing.least().limit()) + ", and is better off with "
                    + Sizes.of(sizing.proposed().limit()) + ".";
        }
        return (proposed
                        ? "Set a limit of " + Sizes.of(plan.limit()) + " and a heap of "
                        : "A limit of " + Sizes.of(plan.limit()) + " holds a heap of ")
                + Sizes.of(plan.heap()) + ".";
    }

    /** What the sum rests on, and what it cannot promise. */
    public List<String> notes(Sizing.Plan plan, List<Finding> findings, List<String> doubts) {
        List<String> notes = new ArrayList<>(List.of(seen()));
        if (!sizing.isCounted()) {
            notes.add("The heap was not walked, so the live data may have garbage in it.");
        }
        if (evidence.program().pid() != null && evidence.censuses().size() < 3) {
            notes.add("This is too little to show a leak. " + Sentences.command("leaks", "", evidence)
                    + " looks for one.");
        }
        if (!sizing.knowsOptions()) {
            notes.add("The JVM's options are not known here. Lower -Xms too, if it is above the new heap.");
        }
        notes.add("These flags put no cap on threads, metaspace" + (plan.maxDirect() == null ? ", direct buffers" : "")
                + " or malloc. The sum holds while those stay as they were seen.");
        if (plan.maxDirect() != null) {
            notes.add(
                    "Direct buffers are capped just above what was seen. If the program needs more, it gets an OutOfMemoryError rather than a kill.");
        }
        findings.stream()
                .filter(finding -> EnumSet.of(Verdict.SUSPECT, Verdict.RETAINED).contains(finding.verdict())
                        || (finding.verdict() == Verdict.CACHE && finding.since() != null))
                .forEach(finding -> notes.add("This is in the sum at its present size: " + finding.summary()));
        notes.addAll(doubts);
        return notes;
    }

    private String seen() {
        Events events = evidence.events();
        return (events.timed() && events.watched().millis() > 0
                        ? "This rests on "
                                + Sizes.span(Duration.ofMillis(events.watched().millis())) + " of readings"
                        : "This rests on one look")
                + (evidence.rss().peak() == null ? "" : ", and on the highest RSS since the JVM started")
                + ". A busier time needs more, so size from a recording of the busiest.";
    }

    /** For a heap that a limit cannot hold. */
    String forLimit(long limit, long maxHeap, String name) {
        Sizing.Plan within = sizing.within(limit);
        return "Fix: " + (within.fits() ? String.join(" ", SizeFlags.of(sizing, within)) + ", or " : "") + "a " + name
                + " of " + Sizes.of(sizing.withHeap(maxHeap).limit())
                + (sizing.options().text("MaxRAMPercentage").isEmpty()
                                || sizing.options().size("MaxHeapSize") != null
                        ? ""
                        : " with -Xmx" + maxHeap / MIB + "m")
                + ".";
    }

    /** For a heap that was too small. */
    String larger(long maxHeap) {
        Sizing.Plan plan = sizing.withHeap(Math.max(sizing.proposed().heap(), maxHeap / 2 * 3));
        return String.join(" ", SizeFlags.of(sizing, plan)) + " and a limit of " + Sizes.of(plan.limit());
    }
}
