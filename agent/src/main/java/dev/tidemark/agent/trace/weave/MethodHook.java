package dev.tidemark.agent.trace.weave;

import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.agent.trace.buffer.Callers;
import dev.tidemark.agent.trace.buffer.Store;
import dev.tidemark.agent.trace.hit.Hits;
import dev.tidemark.agent.trace.hit.MethodSite;
import dev.tidemark.agent.trace.hit.MethodSites;
import dev.tidemark.agent.trace.hit.Tracepoint;
import dev.tidemark.agent.trace.hit.Tracepoints;
import dev.tidemark.agent.trace.hit.TriggerActions;
import dev.tidemark.agent.trace.hit.ValueText;
import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.file.TraceLayout;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** What instrumented code calls, with a payload and {@code site << 3 | phase}. */
final class MethodHook implements ObjIntConsumer<@Nullable Object> {
    static final int PHASE_BITS = 3;

    /** The payload is the receiver. */
    static final int ENTRY = 0;

    /** The payload is an array: the receiver, a long for each parameter, and then each parameter that is an object. */
    static final int ENTRY_WITH_ARGUMENTS = 1;

    static final int EXIT = 2;

    /** The payload is the object that is returned, or an array of one long. */
    static final int EXIT_WITH_RESULT = 3;

    static final int THROW = 4;

    // Each of these has the tracepoint of an instance method first, and then that of a static one.
    private static final Tracepoint[] ENTRIES = {
        Tracepoints.of(BuiltIn.METHOD_ENTRY), Tracepoints.of(BuiltIn.STATIC_ENTRY)
    };
    private static final Tracepoint[] EXITS = {Tracepoints.of(BuiltIn.METHOD_EXIT), Tracepoints.of(BuiltIn.STATIC_EXIT)
    };
    private static final Tracepoint[] THROWS = {
        Tracepoints.of(BuiltIn.METHOD_THROW), Tracepoints.of(BuiltIn.STATIC_THROW)
    };

    @Override
    public void accept(@Nullable Object payload, int code) {
        Caller caller = Callers.idle();
        if (caller == null) {
            return;
        }
        caller.busy = true;
        try {
            MethodSite site = MethodSites.get(code >>> PHASE_BITS);
            int phase = code & ((1 << PHASE_BITS) - 1);
            if ((phase == ENTRY || phase == EXIT) && logUsual(site, caller, phase == ENTRY, payload)) {
                return;
            } else if (phase >= EXIT) {
                exit(site, caller, phase, payload);
            } else if (phase == ENTRY_WITH_ARGUMENTS && payload instanceof Object[] arguments) {
                enter(site, caller, arguments[0], arguments);
            } else {
                enter(site, caller, payload, null);
            }
        } catch (Throwable failure) {
            Hits.failed(failure);
        } finally {
            caller.busy = false;
        }
    }

    /** Most calls only go to the buffers, and that takes a tenth less time this way. Returns false if there is more to do. */
    private static boolean logUsual(MethodSite site, Caller caller, boolean entry, @Nullable Object receiver) {
        return site.isOnlyTraced
                && Hits.bufferNumbers(
                        (entry ? ENTRIES : EXITS)[site.isStatic ? 1 : 0],
                        caller,
                        site.definedIn,
                        entry && !site.isStatic ? 2 : 1,
                        site.number,
                        System.identityHashCode(receiver));
    }

    private static void enter(
            MethodSite site, Caller caller, @Nullable Object receiver, Object @Nullable [] arguments) {
        MethodSite.Demand demand = site.demand;
        if (demand.probe() != MethodSite.Probe.NONE) {
            probe(demand.probe(), caller, receiver, arguments);
        }
        int due = 0;
        for (int i = 0; i < demand.triggers().size(); i++) {
            due |= demand.triggers().get(i).onEntry();
        }
        Tracepoint point = ENTRIES[site.isStatic ? 1 : 0];
        TriggerActions.before(due, caller);
        if (demand.traced()) {
            caller.numbers[1] = System.identityHashCode(receiver);
            log(point, site, caller);
        }
        if (demand.arguments() && arguments != null) {
            logArguments(site, caller, receiver, arguments);
        }
        TriggerActions.after(due, caller, point.bits, site.name);
    }

    private static void exit(MethodSite site, Caller caller, int phase, @Nullable Object payload) {
        MethodSite.Demand demand = site.demand;
        int due = 0;
        for (int i = 0; i < demand.triggers().size(); i++) {
            due |= demand.triggers().get(i).onExit();
        }
        Tracepoint point = (phase == THROW ? THROWS : EXITS)[site.isStatic ? 1 : 0];
        TriggerActions.before(due, caller);
        if (demand.traced()) {
            log(point, site, caller);
        }
        if (demand.arguments() && phase != EXIT) {
            char letter = phase == THROW ? 'L' : site.letters.charAt(site.letters.length() - 1);
            Tracepoints.of(phase == THROW ? BuiltIn.THROWN : BuiltIn.RETURN_VALUE)
                    .hit(
                            caller,
                            letter != 'L' && payload instanceof long[] bits
                                    ? ValueText.primitive(letter, bits[0])
                                    : ValueText.reference(payload, Hits.inForce.maxString()));
        }
        TriggerActions.after(due, caller, point.bits, site.name);
    }

    private static void log(Tracepoint point, MethodSite site, Caller caller) {
        Store store = Hits.inForce.store();
        if (store != null && site.definedIn != store.number && (point.bits & Hits.BUFFERED) != 0) {
            store.define(TraceLayout.methodEntry(site.number, site.name), false, caller);
            site.definedIn = store.number;
        }
        caller.numbers[0] = site.number;
        Hits.hit(point, caller);
    }

    private static void logArguments(MethodSite site, Caller caller, @Nullable Object receiver, Object[] arguments) {
        int maxString = Hits.inForce.maxString();
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < site.letters.length() - 1; i++) {
            char letter = site.letters.charAt(i);
            text.append(i == 0 ? "" : ",")
                    .append(
                            letter == 'L'
                                    ? ValueText.reference(arguments[2 + i], maxString)
                                    : ValueText.primitive(letter, ((long[]) arguments[1])[i]));
        }
        if (site.isStatic) {
            Tracepoints.of(BuiltIn.STATIC_ARGUMENTS).hit(caller, text.toString());
        } else {
            Tracepoints.of(receiver instanceof String ? BuiltIn.STRING_ARGUMENTS : BuiltIn.ARGUMENTS)
                    .hit(
                            caller,
                            receiver == null ? "a new " + site.type : ValueText.reference(receiver, maxString),
                            text.toString());
        }
    }

    private static void probe(
            MethodSite.Probe probe, Caller caller, @Nullable Object receiver, Object @Nullable [] arguments) {
        if (receiver instanceof Thread thread) {
            Tracepoints.of(probe == MethodSite.Probe.THREAD_START ? BuiltIn.THREAD_START : BuiltIn.THREAD_END)
                    .hit(caller, thread.getName(), Caller.idOf(thread));
        } else if (arguments != null) {
            long size = ((long[]) arguments[1])[probe == MethodSite.Probe.ALLOCATE ? 0 : 1];
            if (size >= Hits.inForce.largeAllocation()) {
                Tracepoints.of(BuiltIn.LARGE_ALLOCATION).hit(caller, size);
            }
        }
    }
}
