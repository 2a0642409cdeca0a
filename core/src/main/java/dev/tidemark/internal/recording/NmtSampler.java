package dev.tidemark.internal.recording;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.Permits;
import dev.tidemark.internal.runtime.Peaks;

/** Asks for NMT's summary every second, or less often if the JVM is slow to give it. */
final class NmtSampler implements Runnable {
    private static final long TICK = 1_000;
    private static final long LONGEST_REST = 30_000;
    private static final int REST = 50;

    private final Proc process;
    private final Permits permits;
    private final RecordingContext context;
    private final Peaks peaks = new Peaks();

    NmtSampler(Proc process, Permits permits, RecordingContext context) {
        this.process = process;
        this.permits = permits;
        this.context = context;
    }

    @Override
    public void run() {
        try (Connection connection = new Connection(process, permits)) {
            // One slow answer is a pause or a first call, so it takes two to slow the samples down.
            long previous = 0;
            for (long wait = context.young() ? TICK / 2 : 0; context.rest(wait); ) {
                long start = context.now();
                sample(connection);
                long cost = context.now() - start;
                wait = Math.max(
                        TICK - cost,
                        Math.min(LONGEST_REST, context.now() < 10 * TICK ? 0 : REST * Math.min(cost, previous)));
                previous = cost;
            }
        }
    }

    private void sample(Connection connection) {
        try {
            connection.nmt().map(peaks::add).ifPresent(context.writer()::nmt);
        } catch (Problem problem) {
            if (problem.reason() != Problem.Reason.ENDED) {
                context.note("NMT is missing for a time: " + problem.getMessage() + ".");
            }
        }
    }
}
