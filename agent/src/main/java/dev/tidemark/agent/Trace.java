package dev.tidemark.agent;

import dev.tidemark.agent.trace.Engine;
import dev.tidemark.agent.trace.hit.Listeners;
import dev.tidemark.agent.trace.hit.TriggerActions;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.tracing.options.Action;
import java.util.List;
import java.util.Objects;

/** Steers this JVM's tracepoints from inside it. */
public final class Trace {
    private Trace() {}

    /**
     * A tracepoint that fired.
     *
     * @param type {@code Event}, {@code Entry}, {@code Exit}, {@code Exception} or {@code Exit-Exception}
     * @param text its template, with the arguments
     */
    public record Hit(String component, int id, String type, int level, List<String> groups, String text) {}

    /** Gets the hits of the destination {@code external}, on the thread that made each. What it calls is not traced. */
    @FunctionalInterface
    public interface Listener {
        /** Takes one hit. If it throws, the listener is removed. */
        void onHit(Hit hit);
    }

    /**
     * Adds options to those in force, with or without {@code -Xtrace:}. {@code off} undoes them all.
     *
     * @return notes on names that select nothing so far
     * @throws IllegalArgumentException if any is wrong, and then nothing has changed
     */
    public static List<String> set(String options) {
        try {
            return List.copyOf(Engine.set(options));
        } catch (Problem refused) {
            throw new IllegalArgumentException(refused.getMessage());
        }
    }

    /** Stops all output, and keeps the selections. It does not nest. */
    public static void suspend() {
        TriggerActions.run(Action.SUSPEND);
    }

    /** Undoes {@link #suspend}. */
    public static void resume() {
        TriggerActions.run(Action.RESUME);
    }

    /** Lowers this thread's counter. A thread is traced while that is at least 0, so these nest. */
    public static void suspendThis() {
        TriggerActions.run(Action.SUSPENDTHIS);
    }

    /** Raises this thread's counter. */
    public static void resumeThis() {
        TriggerActions.run(Action.RESUMETHIS);
    }

    /** Writes the buffers to a new file, and names that on standard error. */
    public static void snap() {
        TriggerActions.run(Action.SNAP);
    }

    /** Adds a listener. */
    public static void addListener(Listener listener) {
        Listeners.add(
                Objects.requireNonNull(listener),
                (point, text) -> listener.onHit(new Hit(
                        point.component(), point.id(), point.type().word(), point.level(), point.groups(), text)));
    }

    /** Removes a listener. */
    public static void removeListener(Listener listener) {
        Listeners.remove(listener);
    }
}
