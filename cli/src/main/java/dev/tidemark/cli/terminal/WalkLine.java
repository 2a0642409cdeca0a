package dev.tidemark.cli.terminal;

import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.holders.WalkProgress;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Shows a walk going on: a bar on a terminal, and anywhere a notice before a pause. The bar has a thread of its own, since a
 * terminal that takes no output must not hold up a walk for which the JVM is paused.
 */
public final class WalkLine implements WalkProgress, AutoCloseable {
    private static final int BAR = 24;
    private static final long FRAME_MILLIS = 200;
    private static final String ERASE = "\r\033[K";

    private final PrintWriter err;
    private final Style style;
    private final int pid;
    private final CountDownLatch interruption;
    private final ScheduledExecutorService frames = Executors.newSingleThreadScheduledExecutor();
    private volatile int walk = 1;
    private volatile double share;
    private volatile boolean paused;
    private boolean drawn;

    /** The walk ends early once {@code interruption} is released. */
    public WalkLine(PrintWriter err, Style style, int pid, CountDownLatch interruption) {
        this.err = err;
        this.style = style;
        this.pid = pid;
        this.interruption = interruption;
        if (style.colour()) {
            var unused = frames.scheduleWithFixedDelay(this::draw, FRAME_MILLIS, FRAME_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    @Override
    public void reached(int walk, double share) {
        this.walk = walk;
        this.share = share;
    }

    @Override
    public synchronized void pausing(Duration expected) {
        erase();
        err.println("Pausing pid " + pid + " for about " + Figures.time(expected) + ". Ctrl-C lets it go on.");
        err.flush();
        paused = true;
    }

    @Override
    public boolean interrupted() {
        return interruption.getCount() == 0;
    }

    private synchronized void draw() {
        if (!frames.isShutdown()) {
            int percent = (int) Math.max(0, Math.min(100, 100 * share));
            String bar = style.bar(percent, 100, BAR);
            err.print("\r" + (paused ? "Paused" : "Reading") + " [" + bar + " ".repeat(BAR - bar.length()) + "] "
                    + percent + "%" + (walk > 1 ? ", try " + walk : "") + "\033[K");
            err.flush();
            drawn = true;
        }
    }

    private void erase() {
        if (drawn) {
            err.print(ERASE);
            drawn = false;
        }
    }

    @Override
    public synchronized void close() {
        frames.shutdown();
        erase();
        err.flush();
    }
}
