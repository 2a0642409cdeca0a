package dev.tidemark.cli.terminal;

import dev.tidemark.cli.common.ThreadTable;
import dev.tidemark.cli.text.TopText;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.Permits;
import dev.tidemark.internal.top.LedgerSeries;
import dev.tidemark.internal.top.TopSample;
import dev.tidemark.internal.top.TopSampler;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** {@code top} on a terminal. The JVM is read on other threads, so the keys work even while it hangs. */
public final class LiveTop {
    private static final Duration FIRST_INTERVAL = Duration.ofMillis(250);

    private static final Duration LATE = Duration.ofSeconds(2);

    private record LedgerFailed(String note) {}

    private record Stalled(Duration time) {}

    private final Display display;
    private final Proc process;
    private final Permits permits;
    private final Semaphore ledgerWanted = new Semaphore(0);
    private final CountDownLatch quit = new CountDownLatch(1);
    private ThreadTable table;
    private @Nullable TopSample sample;
    private TopSample.@Nullable Looks looks;
    private @Nullable String ledgerNote;
    private @Nullable Stalled stalled;
    private volatile long sampled = System.nanoTime();
    private int scroll;
    private int page = 1;

    public LiveTop(Display display, Proc process, Permits permits, ThreadTable table) {
        this.display = display;
        this.process = process;
        this.permits = permits;
        this.table = table;
    }

    public static String noLedger(Problem problem) {
        return "The ledger is missing: " + problem.getMessage() + ".";
    }

    /** Runs until the user quits, and returns the notes. */
    public List<String> run(Duration interval) throws InterruptedException {
        Thread sampler = display.work("sampler", () -> sample(interval));
        display.work("ledger", this::readLedgers);
        display.work("watchdog", () -> watchSampler(interval));
        try {
            do {
                draw();
            } while (handle(display.next()));
        } finally {
            quit.countDown();
            sampler.join(1000);
        }
        return sample == null ? List.of() : sample.with(null, ledgerNote).notes();
    }

    private void sample(Duration interval) throws InterruptedException {
        try (Connection connection = new Connection(process, permits)) {
            TopSampler sampler = connection.checked(() -> new TopSampler(connection));
            Deadline next = Deadline.after(Collections.min(List.of(interval, FIRST_INTERVAL)));
            while (!quit.await(next.millisLeft(), TimeUnit.MILLISECONDS)) {
                next = Deadline.after(interval);
                TopSample latest = connection.checked(sampler::next);
                sampled = System.nanoTime();
                display.post(latest);
            }
        }
    }

    private void watchSampler(Duration interval) throws InterruptedException {
        while (!quit.await(1, TimeUnit.SECONDS)) {
            Duration age = Duration.ofNanos(System.nanoTime() - sampled);
            if (age.compareTo(interval.plus(LATE)) > 0) {
                display.post(new Stalled(age));
            }
        }
    }

    private void readLedgers() throws InterruptedException {
        LedgerSeries series = new LedgerSeries(process, permits.look());
        while (quit.getCount() > 0) {
            try {
                display.post(series.next());
            } catch (Problem problem) {
                display.post(new LedgerFailed(noLedger(problem)));
            }
            ledgerWanted.drainPermits();
            // The wait ends when the time is over or the user asks for a ledger, and the two need no telling apart.
            boolean unused = ledgerWanted.tryAcquire(series.rest().toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    /** Returns false if the user quits. */
    private boolean handle(Object event) {
        if (event instanceof TopSample latest) {
            sample = latest;
            stalled = null;
        } else if (event instanceof Stalled waiting) {
            stalled = waiting;
        } else if (event instanceof TopSample.Looks latest) {
            looks = latest;
            ledgerNote = null;
        } else if (event instanceof LedgerFailed failed) {
            ledgerNote = failed.note();
        } else if (event instanceof Character letter) {
            press(Character.toLowerCase(letter));
        } else if (event instanceof Display.Keystroke key) {
            scroll = key.moved(scroll, page);
        }
        return !event.equals(Display.Keystroke.QUIT);
    }

    private void press(char letter) {
        ThreadTable before = table;
        switch (letter) {
            case 'c' -> table = new ThreadTable(ThreadTable.Order.CPU, table.grouped());
            case 'a' -> table = new ThreadTable(ThreadTable.Order.ALLOCATION, table.grouped());
            case 't' -> table = new ThreadTable(ThreadTable.Order.TIME, table.grouped());
            case 'n' -> table = new ThreadTable(ThreadTable.Order.NAME, table.grouped());
            case 'g' -> table = new ThreadTable(table.order(), !table.grouped());
            case 'r' -> ledgerWanted.release();
            default -> {}
        }
        scroll = table.equals(before) ? scroll : 0;
    }

    private void draw() {
        int height = display.size().getRows();
        if (sample == null) {
            display.draw(List.of("Reading pid " + process.pid() + "; q quits."));
            return;
        }
        TopText.Screen screen = new TopText(sample.with(looks, ledgerNote), table, display.style())
                .screen(height, scroll, Instant.now());
        scroll = screen.scrolled();
        page = screen.page();
        List<String> lines = new ArrayList<>(screen.lines());
        if (stalled != null) {
            lines.set(0, TopText.stalled(display.style(), process.pid(), stalled.time()));
        }
        display.draw(lines);
    }
}
