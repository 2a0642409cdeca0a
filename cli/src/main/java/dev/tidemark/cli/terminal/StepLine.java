package dev.tidemark.cli.terminal;

import dev.tidemark.cli.common.Style;
import java.io.PrintWriter;

/** Shows which step a long job is at: one line that changes on a terminal, and a line for each step in a log. */
public final class StepLine implements AutoCloseable {
    private final PrintWriter err;
    private final boolean live = Style.ofErrors().colour();
    private String shown = "";

    public StepLine(PrintWriter err) {
        this.err = err;
    }

    public void show(String step, double share) {
        if (live) {
            err.print("\r" + step + (share > 0 ? "  " + Math.round(100 * share) + "%" : "") + "\033[K");
        } else if (!step.equals(shown)) {
            err.println(step);
        }
        shown = step;
        err.flush();
    }

    @Override
    public void close() {
        if (live) {
            err.print("\r\033[K");
            err.flush();
        }
    }
}
