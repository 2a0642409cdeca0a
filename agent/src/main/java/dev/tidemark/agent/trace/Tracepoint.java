package dev.tidemark.agent.trace;

import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.Template;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** A tracepoint that can fire. */
public final class Tracepoint {
    private static final AtomicInteger KEYS = new AtomicInteger();

    final Definition definition;
    final String kinds;
    final Template template;
    final int key = KEYS.getAndIncrement();
    final boolean hasObjects;
    final LongAdder count = new LongAdder();

    volatile int bits;
    volatile Armed[] triggers = {};

    /** The {@link Store#number} whose dictionary has it. */
    volatile int definedIn;

    Tracepoint(Definition definition, String kinds) {
        this.definition = definition;
        this.kinds = kinds;
        this.template = Template.of(definition.template(), kinds);
        this.hasObjects = kinds.indexOf(Template.TEXT) >= 0;
    }

    public boolean isOn() {
        return bits != 0;
    }

    /** Where to put the arguments before {@link #fire}; null if the engine itself has come here. */
    public @Nullable Caller caller() {
        return Callers.idle();
    }

    public void fire(Caller caller) {
        caller.busy = true;
        try {
            for (int i = 0; hasObjects && i < kinds.length(); i++) {
                caller.objects[i] = kinds.charAt(i) == Template.TEXT ? ValueText.plain(caller.objects[i]) : null;
            }
            Hits.hit(this, caller);
        } catch (Throwable failure) {
            Hits.failed(failure);
        } finally {
            caller.busy = false;
        }
    }

    /** For the agent's own, on a thread that is busy already. Texts are strings, and numbers longs. */
    void hit(Caller caller, Object... arguments) {
        if (bits != 0) {
            load(caller, arguments);
            Hits.hit(this, caller);
        }
    }

    static void load(Caller caller, Object... arguments) {
        for (int i = 0; i < arguments.length; i++) {
            caller.numbers[i] = arguments[i] instanceof Number number ? number.longValue() : 0;
            caller.objects[i] = arguments[i];
        }
    }

    String text(Caller caller) {
        String[] texts = new String[kinds.length()];
        for (int i = 0; i < texts.length; i++) {
            texts[i] =
                    kinds.charAt(i) == Template.METHOD ? MethodSites.get((int) caller.numbers[i]).name : caller.text(i);
        }
        return template.format(caller.numbers, texts);
    }
}
