package dev.tidemark.internal.recording;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.linux.PageSize;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.live.LookEvidence;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.MemoryLook;
import dev.tidemark.internal.sources.state.SavedState;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Takes a recording's ledgers, and between them reads the tracker, whose state a look needs too. */
final class LedgerSampler implements Runnable {
    private static final long POLL = 200;
    private static final long BETWEEN_DETAILS = 60_000;

    private final Proc process;
    private final Options options;
    private final TrackerSampler tracker;
    private final RecordingContext context;
    private final LookBudget budget = new LookBudget();

    private volatile long highest;
    private volatile List<Finding> findings = List.of();
    private long lastDetails;

    LedgerSampler(Proc process, Options options, TrackerSampler tracker, RecordingContext context) {
        this.process = process;
        this.options = options;
        this.tracker = tracker;
        this.context = context;
    }

    @Override
    public void run() {
        for (long wait = context.young() ? 3 * POLL : 0; context.rest(wait); wait = POLL) {
            String[] pages = Proc.text(process.path("statm")).split(" ", 3);
            long rss = pages.length < 3 ? 0 : PageSize.BYTES * Long.parseLong(pages[1]);
            if (rss > 0 && budget.due(context.now(), rss)) {
                look(rss, false);
            }
            tracker.sample();
        }
        look(0, true);
    }

    private void look(long rss, boolean last) {
        long start = context.now();
        try {
            Memory memory = tracker.withState(state -> MemoryLook.at(process, options, state));
            long readAt = Math.max(start, context.timeOf(memory.time()));
            // A look that has raced a burst cannot tell whose the new mappings are.
            boolean raced = Math.abs(process.status().number("VmRSS", 0) - memory.rss()) > memory.rss() / 10;
            List<Finding> now = raced
                    ? findings
                    : Diagnosis.of(LookEvidence.toRecord(memory)).findings();
            boolean higher = memory.rss() > highest + highest / 50;
            boolean detailed = last
                    || higher
                    || start - lastDetails >= BETWEEN_DETAILS
                    || !subjects(now).equals(subjects(findings));
            if (!raced) {
                context.writer().rss(readAt, memory.rss(), memory.footprint().peakRss());
            }
            if (detailed && !raced) {
                context.writer().look(readAt, memory, now);
            } else if (detailed) {
                context.writer().ledger(readAt, memory.ledger(), now);
            } else {
                context.writer().ledger(readAt, memory.ledger());
            }
            memory.access().notes().stream()
                    .filter(note -> !note.startsWith("malloc's figures") && !note.startsWith("Not attached"))
                    .forEach(context::note);
            findings = now;
            lastDetails = detailed ? start : lastDetails;
            if (higher) {
                highest = memory.rss();
                context.urge();
            }
        } catch (Problem problem) {
            if (problem.reason() != Problem.Reason.ENDED) {
                context.note("A ledger is missing: " + problem.getMessage() + ".");
            }
        }
        budget.looked(start, context.now(), rss);
    }

    private static Set<String> subjects(List<Finding> findings) {
        return findings.stream()
                .map(finding -> finding.verdict() + finding.subject())
                .collect(Collectors.toSet());
    }

    /** The tracker's own ledger is rougher, and is used only if the process died on a rise that no look caught up with. */
    void finish(SavedState state) {
        SavedState.HighMark high = state.high();
        if (high != null
                && high.rss() > highest + highest / 10
                && high.rss() >= state.tracking().gauges().rss() / 10 * 9
                && state.tracking().gauges().rss() >= high.rss() / 10 * 9) {
            context.writer()
                    .ledger(
                            context.now(),
                            high.ledger(),
                            findings.stream()
                                    .filter(finding -> finding.verdict() != Verdict.SUSPECT)
                                    .toList());
        }
    }
}
