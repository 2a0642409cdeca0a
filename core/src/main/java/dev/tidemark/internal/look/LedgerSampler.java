package dev.tidemark.internal.look;

import dev.tidemark.internal.findings.Findings;
import dev.tidemark.internal.history.LookBudget;
import dev.tidemark.internal.linux.PageSize;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.model.Finding;
import dev.tidemark.internal.model.Memory;
import dev.tidemark.internal.model.Postmortem;
import dev.tidemark.internal.model.Problem;
import dev.tidemark.internal.model.Verdict;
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
    private final Tape tape;
    private final LookBudget budget = new LookBudget();

    private volatile long highest;
    private volatile List<Finding> findings = List.of();
    private long lastDetails;

    LedgerSampler(Proc process, Options options, TrackerSampler tracker, Tape tape) {
        this.process = process;
        this.options = options;
        this.tracker = tracker;
        this.tape = tape;
    }

    @Override
    public void run() {
        for (long wait = tape.young() ? 3 * POLL : 0; tape.rest(wait); wait = POLL) {
            String[] pages = Proc.text(process.path("statm")).split(" ", 3);
            long rss = pages.length < 3 ? 0 : PageSize.BYTES * Long.parseLong(pages[1]);
            if (rss > 0 && budget.due(tape.now(), rss)) {
                look(rss, false);
            }
            tracker.sample();
        }
        look(0, true);
    }

    private void look(long rss, boolean last) {
        long start = tape.now();
        try {
            Memory memory = tracker.withState(state -> MemoryLook.at(process, options, state));
            // A look that has raced a burst cannot tell whose the new mappings are.
            boolean raced = Math.abs(process.status().number("VmRSS", 0) - memory.rss()) > memory.rss() / 10;
            List<Finding> now = raced ? findings : Findings.recorded(memory);
            boolean higher = memory.rss() > highest + highest / 50;
            boolean detailed = last
                    || higher
                    || start - lastDetails >= BETWEEN_DETAILS
                    || !subjects(now).equals(subjects(findings));
            tape.writer().rss(memory.rss(), memory.footprint().peakRss());
            tape.writer().ledger(memory.ledger(), detailed ? now : null);
            memory.access().notes().stream()
                    .filter(note -> !note.startsWith("malloc's figures") && !note.startsWith("Not attached"))
                    .forEach(tape::note);
            findings = now;
            lastDetails = detailed ? start : lastDetails;
            if (higher) {
                highest = memory.rss();
                tape.urge();
            }
        } catch (Problem problem) {
            if (problem.reason() != Problem.Reason.ENDED) {
                tape.note("A ledger is missing: " + problem.getMessage() + ".");
            }
        }
        budget.looked(start, tape.now(), rss);
    }

    private static Set<String> subjects(List<Finding> findings) {
        return findings.stream()
                .map(finding -> finding.verdict() + finding.subject())
                .collect(Collectors.toSet());
    }

    /** The tracker's own ledger is rougher, and is used only if the process died on a rise that no look caught up with. */
    void finish(Postmortem state) {
        Postmortem.HighMark high = state.high();
        if (high != null
                && high.rss() > highest + highest / 10
                && state.tracking().run().elapsed().toMillis() - high.millis() < 10 * POLL) {
            tape.writer()
                    .ledger(
                            high.ledger(),
                            findings.stream()
                                    .filter(finding -> finding.verdict() != Verdict.SUSPECT)
                                    .toList());
        }
    }
}
