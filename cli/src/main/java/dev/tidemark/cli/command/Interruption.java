package dev.tidemark.cli.command;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Lets a command finish its report after Ctrl-C or SIGTERM, and exit with its own status. */
final class Interruption implements AutoCloseable {
    /** A hung target must not make Ctrl-C useless. */
    private static final int PATIENCE_SECONDS = 20;

    private final CountDownLatch signal = new CountDownLatch(1);
    private final CompletableFuture<@Nullable Integer> status = new CompletableFuture<>();

    Interruption() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            if (!status.isDone()) {
                signal.countDown();
                Integer code = status.completeOnTimeout(null, PATIENCE_SECONDS, TimeUnit.SECONDS)
                        .join();
                if (code != null) {
                    Runtime.getRuntime().halt(code);
                }
            }
        }));
    }

    /** The latch is released when the user interrupts. */
    CountDownLatch signal() {
        return signal;
    }

    /** Call this once all is printed. */
    int finish(int code) {
        status.complete(code);
        return code;
    }

    @Override
    public void close() {
        status.complete(null);
    }
}
