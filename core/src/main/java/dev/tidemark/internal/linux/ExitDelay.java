package dev.tidemark.internal.linux;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Holds up our own exit, as on Ctrl-C or SIGTERM, while we have a file in a target's folder. Deleting the file at once
 * would not do: a JVM that gets the signal to attach and finds no trigger prints all its threads.
 */
public final class ExitDelay implements AutoCloseable {
    private static final int MOST_SECONDS = 5;

    private final CompletableFuture<Boolean> done = new CompletableFuture<>();
    private final Thread hook = new Thread(
            () -> done.completeOnTimeout(false, MOST_SECONDS, TimeUnit.SECONDS).join(), "tidemark-exit-delay");

    public ExitDelay() {
        try {
            Runtime.getRuntime().addShutdownHook(hook);
        } catch (IllegalStateException exiting) {
            // A command that finishes its report after Ctrl-C holds the exit up itself.
        }
    }

    @Override
    public void close() {
        done.complete(true);
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException exiting) {
            // The hook is running, and ends now.
        }
    }
}
