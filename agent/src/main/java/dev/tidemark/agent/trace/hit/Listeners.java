package dev.tidemark.agent.trace.hit;

import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.internal.tracing.Definition;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;

/** The destination {@code external}: the program's listeners, and JFR once that has started. */
public final class Listeners {
    private static final List<Subscription> ALL = new CopyOnWriteArrayList<>();
    private static final AtomicBoolean FORWARDING = new AtomicBoolean();

    private Listeners() {}

    /** {@code sink} takes each hit's definition and text on behalf of {@code listener}, by which it is removed again. */
    private static final class Subscription {
        final Object listener;
        final BiConsumer<Definition, String> sink;

        Subscription(Object listener, BiConsumer<Definition, String> sink) {
            this.listener = listener;
            this.sink = sink;
        }
    }

    public static void add(Object listener, BiConsumer<Definition, String> sink) {
        ALL.add(new Subscription(listener, sink));
    }

    public static void remove(Object listener) {
        // A hit may call this from inside any method of the JDK, so it links no lambda.
        for (Subscription subscription : List.copyOf(ALL)) {
            if (subscription.listener.equals(listener) && ALL.remove(subscription)) {
                return;
            }
        }
    }

    public static void forwardToJfr() {
        if (!FORWARDING.getAndSet(true)
                && ModuleLayer.boot().findModule("jdk.jfr").isPresent()) {
            JfrForwarder.install();
        }
    }

    static void tell(Tracepoint point, Caller caller) {
        if (ALL.isEmpty()) {
            return;
        }
        String text = point.text(caller);
        for (Subscription subscription : ALL) {
            Object listener = subscription.listener;
            try {
                subscription.sink.accept(point.definition, text);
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
