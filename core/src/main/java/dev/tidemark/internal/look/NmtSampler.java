package dev.tidemark.internal.look;

import dev.tidemark.internal.history.Peaks;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.model.Problem;

/** Asks for NMT's summary every second, or less often if the JVM is slow to give it. */
final class NmtSampler implements Runnable {
    private static final long TICK = 1_000;
    private static final long LONGEST_REST = 30_000;
    private static final int REST = 50;

    private final Proc process;
    private final Permits permits;
    private final Tape tape;
    private final Peaks peaks = new Peaks();

    NmtSampler(Proc process, Permits permits, Tape tape) {
        this.process = process;
        this.permits = permits;
        this.tape = tape;
    }

    @Override
    public void run() {
        try (Connection connection = new Connection(process, permits)) {
            // One slow answer is a pause or a first call, so it takes two to slow the samples down.
            long previous = 0;
            for (long wait = tape.young() ? TICK / 2 : 0; tape.rest(wait); ) {
                long start = tape.now();
                sample(connection);
                long cost = tape.now() - start;
                wait = Math.max(
                        TICK - cost,
                        Math.min(LONGEST_REST, tape.now() < 10 * TICK ? 0 : REST * Math.min(cost, previous)));
                previous = cost;
            }
        }
    }

    private void sample(Connection connection) {
        try {
            connection.nmt().map(peaks::add).ifPresent(tape.writer()::nmt);
        } catch (Problem problem) {
            if (problem.reason() != Problem.Reason.ENDED) {
                tape.note("NMT is missing for a time: " + problem.getMessage() + ".");
            }
        }
    }
}
