package dev.tidemark.internal.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.base.Spread;
import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleConsumer;

/** One run of the player, in a process of its own. Closing it ends that. */
final class Player implements AutoCloseable {
    private static final int MAX_SAID = 200;

    private final Candidate candidate;
    private final Process process;
    private final Duration patience;
    private final CountDownLatch played = new CountDownLatch(1);
    private final CountDownLatch ended = new CountDownLatch(1);

    // These are written by the thread that reads the player's output, and read once a latch is open.
    private final List<Replay.CurvePoint> playing = new ArrayList<>();
    private final List<Replay.CurvePoint> settling = new ArrayList<>();
    private final Map<Integer, Long> rows = new HashMap<>();
    private long nanos;
    private long wallNanos;
    private long peak = -1;
    private long last;
    private String said = "";

    private volatile String failure = "";
    private volatile long heard = System.nanoTime();
    private volatile int thousandths;

    /** {@code patience} is the longest that the player may stay silent. */
    Player(List<String> command, Candidate candidate, Duration patience) throws IOException {
        this.candidate = candidate;
        this.patience = patience;
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        // Nothing that tunes our own malloc may reach it.
        builder.environment().keySet().retainAll(Set.of("LD_LIBRARY_PATH"));
        builder.environment().putAll(candidate.environment());
        process = builder.start();
        Thread reader = new Thread(this::read, "player");
        reader.setDaemon(true);
        reader.start();
    }

    private void read() {
        try (BufferedReader lines = process.inputReader(UTF_8)) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                take(line);
            }
        } catch (IOException closed) {
            fail("its output was lost");
        } finally {
            int status = process.onExit().join().exitValue();
            if (status != 0 || peak < 0) {
                fail((status > 128 ? "it crashed, with signal " + (status - 128) : "it exited with " + status)
                        + (said.isEmpty() ? "" : ": " + said));
            }
            played.countDown();
            ended.countDown();
        }
    }

    private void take(String line) {
        if (line.startsWith("failed ")) {
            fail(line.substring("failed ".length()));
        } else if (line.startsWith("malloc ")) {
            confirm(line.substring("malloc ".length()));
        } else if (line.matches("(point|settling|row|played|done)( -?\\d{1,18}){2}")) {
            String[] words = line.split(" ");
            heard = System.nanoTime();
            take(words[0], Long.parseLong(words[1]), Long.parseLong(words[2]));
        } else if (said.isEmpty()) {
            said = line.substring(0, Math.min(MAX_SAID, line.length())).strip();
        }
    }

    private void take(String word, long first, long second) {
        switch (word) {
            case "point" -> {
                thousandths = (int) first;
                playing.add(new Replay.CurvePoint(first, second));
            }
            case "settling" -> settling.add(new Replay.CurvePoint(first, second));
            case "row" -> rows.put((int) first, Math.max(0, second));
            case "played" -> {
                nanos = first;
                wallNanos = second;
                played.countDown();
            }
            default -> {
                peak = first;
                last = second;
            }
        }
    }

    /** The loader only warns of a library that it cannot load. */
    private void confirm(String provider) {
        boolean loaded = candidate.library().isEmpty()
                ? provider.matches(".*/libc[.-][^/]*")
                : provider.equals(candidate.library());
        if (!loaded) {
            fail("it did not load, or has no malloc: that came from " + provider
                    + (said.isEmpty() ? "" : " (" + said + ")"));
            process.toHandle().destroyForcibly();
        }
    }

    private synchronized void fail(String reason) {
        failure = failure.isEmpty() ? reason : failure;
    }

    /** Waits until the whole plan is played. After that the player only waits for memory to be given back. */
    void awaitPlayed(DoubleConsumer progress) {
        await(played, progress);
    }

    void awaitEnd() {
        await(ended, share -> {});
    }

    private void await(CountDownLatch latch, DoubleConsumer progress) {
        try {
            while (!latch.await(200, TimeUnit.MILLISECONDS)) {
                progress.accept(thousandths / 1000.0);
                if (System.nanoTime() - heard > patience.toNanos()) {
                    fail("it hung for " + Sizes.span(patience));
                    process.toHandle().destroyForcibly();
                }
            }
        } catch (InterruptedException interrupted) {
            throw Problem.interrupted();
        }
    }

    /** Says why the run failed, and is empty as long as all is well. */
    String failure() {
        return failure;
    }

    /** The first line that the allocator itself printed. */
    String said() {
        return said;
    }

    Map<Integer, Long> rows() {
        return rows;
    }

    /** Sums up runs that have ended well. The first is the one that settled. */
    static Replay.Trial trial(List<Player> runs) {
        Player first = runs.get(0);
        return new Replay.Trial(
                first.candidate,
                Spread.of(runs.stream().mapToLong(run -> run.nanos)),
                Spread.of(runs.stream().mapToLong(run -> run.wallNanos)).median(),
                Math.max(
                        first.last,
                        Spread.of(runs.stream().mapToLong(run -> run.peak)).median()),
                first.last,
                first.playing,
                first.settling);
    }

    @Override
    public void close() {
        process.toHandle().destroyForcibly();
    }
}
