package dev.tidemark.agent.trace.hit;

import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.agent.trace.buffer.Callers;
import dev.tidemark.agent.trace.buffer.PointLayout;
import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.Template;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** A tracepoint that can fire. */
public final class Tracepoint extends PointLayout {
    final Template template;
    final LongAdder count = new LongAdder();

    public volatile int bits;
    volatile Armed[] triggers = {};

    Tracepoint(Definition definition, String kinds) {
        super(definition, kinds);
        this.template = Template.of(definition.template(), kinds);
    }

    public boolean isOn() {
        return bits != 0;
    }

    /** Returns where to put the arguments before {@link #fire}, or null if the engine itself has come here. */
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

    /**
     * Fires one of the agent's own tracepoints, on a thread that is busy already. Texts are strings, and numbers are
     * longs.
     */
    public void hit(Caller caller, Object... arguments) {
        if (bits != 0) {
            load(caller, arguments);
            Hits.hit(this, caller);
        }
    }

    public static void load(Caller caller, Object... arguments) {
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
