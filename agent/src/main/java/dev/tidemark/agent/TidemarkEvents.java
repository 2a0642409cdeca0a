package dev.tidemark.agent;

import java.util.concurrent.atomic.AtomicBoolean;

/** Puts Tidemark's events into this JVM's own JFR recordings and streams. */
public final class TidemarkEvents {
    private static final AtomicBoolean REGISTERED = new AtomicBoolean();

    private TidemarkEvents() {}

    /**
     * Registers the events, as {@code -javaagent} and the first {@link MemoryCategory} also do. A second call does
     * nothing. Nothing is read or started until a recording has the events enabled. In a runtime without JFR it says so
     * on standard error.
     */
    public static void register() {
        if (!REGISTERED.getAndSet(true)) {
            new Guard("events", () -> Hooks.install()).run();
        }
    }
}
