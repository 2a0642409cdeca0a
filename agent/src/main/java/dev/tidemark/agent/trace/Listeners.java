package dev.tidemark.agent.trace;

import dev.tidemark.agent.Trace;
import dev.tidemark.internal.tracing.Definition;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;

/** The destination {@code external}: the program's listeners, and JFR once that has started. */
public final class Listeners {
    private static final List<Trace.Listener> ALL = new CopyOnWriteArrayList<>();
    private static final AtomicBoolean FORWARDING = new AtomicBoolean();

    private Listeners() {}

    public static void add(Trace.Listener listener) {
        ALL.add(listener);
    }

    public static void remove(Trace.Listener listener) {
        ALL.remove(listener);
    }

    static void forwardToJfr() {
        if (!FORWARDING.getAndSet(true)
                && ModuleLayer.boot().findModule("jdk.jfr").isPresent()) {
            JfrForwarder.install();
        }
    }

    static void tell(Tracepoint point, Caller caller) {
        if (ALL.isEmpty()) {
            return;
        }
        Definition definition = point.definition;
        Trace.Hit hit = new Trace.Hit(
                definition.component(),
                definition.id(),
                definition.type().word(),
                definition.level(),
                definition.groups(),
                point.text(caller));
        for (Trace.Listener listener : ALL) {
            try {
                listener.onHit(hit);
            } catch (StackOverflowError | OutOfMemoryError exhausted) {
                throw exhausted;
            } catch (Throwable failure) {
                remove(listener);
                Printer.say("the trace listener " + listener.getClass().getName() + " threw "
                        + failure.getClass().getName() + ", and is called no more");
            }
        }
    }
}
