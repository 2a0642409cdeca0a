package dev.tidemark.cli.terminal;

import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.sources.watch.WatchSample;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Shows a watch going on: one line that changes on a terminal, and a few lines in a log. */
public final class Progress implements AutoCloseable {
    private static final int LINES_IN_A_LOG = 3;
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private final PrintWriter err;
    private final Style style;
    private final int pid;
    private final Duration duration;
    private long shown = -1;
    private boolean closed;

    public Progress(PrintWriter err, Style style, int pid, Duration duration) {
        this.err = err;
        this.style = style;
        this.pid = pid;
        this.duration = duration;
    }

    public synchronized void show(WatchSample first, WatchSample now) {
        long millis = now.millis() - first.millis();
        long part = millis * LINES_IN_A_LOG / duration.toMillis();
        String line = millis / 1000 + " s: native memory " + Figures.signed(now.nativeBytes() - first.nativeBytes())
                + ", RSS " + Figures.signed(now.rss() - first.rss());
        if (shown < 0) {
            CompletableFuture.delayedExecutor(duration.plus(PATIENCE).toMillis(), TimeUnit.MILLISECONDS)
                    .execute(this::explainTheWait);
            err.println(
                    "Watching pid " + pid + " for " + Sizes.span(duration) + ". Ctrl-C reports what was seen so far.");
        } else if (style.colour()) {
            err.print("\r" + line + "\033[K");
        } else if (part > shown && part < LINES_IN_A_LOG) {
            err.println(line);
        }
        shown = part;
        err.flush();
    }

    private synchronized void explainTheWait() {
        if (!closed) {
            err.println(
                    (style.colour() ? "\r\033[K" : "")
                            + "Walking the heap to see what is alive. That can take a minute or two, and Ctrl-C cuts it short.");
            err.flush();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (style.colour() && shown >= 0) {
            err.print("\r\033[K");
            err.flush();
        }
    }
}
