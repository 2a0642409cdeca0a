package dev.tidemark.agent.trace.weave;

import dev.tidemark.agent.trace.hit.Armed;
import dev.tidemark.agent.trace.hit.MethodSite;
import dev.tidemark.agent.trace.hit.Tracepoints;
import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.options.MethodSpec;
import dev.tidemark.internal.tracing.options.Setup;
import dev.tidemark.internal.tracing.options.Trigger;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The methods that the options need instrumented. It is asked while classes load, so it uses only what is loaded. */
public record Wanted(List<MethodSpec> methods, List<Armed> triggers, boolean threads, boolean allocations) {
    static final Wanted NOTHING = new Wanted(List.of(), List.of(), false, false);

    private static final String THREAD = "java/lang/Thread";
    private static final String UNSAFE = "jdk/internal/misc/Unsafe";

    /** Call this only after the tracepoints have been given these options. */
    public static Wanted of(Setup setup) {
        boolean shown = Stream.of(BuiltIn.values())
                .anyMatch(each -> each.definition().component().equals("mt")
                        && Tracepoints.of(each).isOn());
        return new Wanted(
                shown ? setup.methods() : List.of(),
                setup.triggers().stream()
                        .filter(trigger -> trigger.on() instanceof Trigger.Method)
                        .map(Tracepoints::armed)
                        .toList(),
                Tracepoints.of(BuiltIn.THREAD_START).isOn()
                        || Tracepoints.of(BuiltIn.THREAD_END).isOn(),
                Tracepoints.of(BuiltIn.LARGE_ALLOCATION).isOn());
    }

    private static MethodSpec spec(Armed trigger) {
        return ((Trigger.Method) trigger.trigger.on()).spec();
    }

    boolean hasAnyOf(String type) {
        boolean any = false;
        for (MethodSpec spec : methods) {
            if (spec.matchesType(type)) {
                any = !spec.negated() || (any && !spec.method().equals("*"));
            }
        }
        for (Armed trigger : triggers) {
            any |= spec(trigger).matchesType(type);
        }
        return any || (threads && type.equals(THREAD)) || (allocations && type.equals(UNSAFE));
    }

    MethodSite.Demand demandOn(String type, String method) {
        boolean traced = false;
        boolean arguments = false;
        for (MethodSpec spec : methods) {
            if (spec.matches(type, method)) {
                // Negated, () takes only the arguments away.
                traced = !spec.negated() || (traced && spec.arguments());
                arguments = !spec.negated() && (arguments || spec.arguments());
            }
        }
        List<Armed> own = new ArrayList<>();
        for (Armed trigger : triggers) {
            if (spec(trigger).matches(type, method)) {
                own.add(trigger);
            }
        }
        return new MethodSite.Demand(traced, arguments, List.copyOf(own), probe(type, method));
    }

    private MethodSite.Probe probe(String type, String method) {
        if (threads && type.equals(THREAD)) {
            return method.equals("start")
                    ? MethodSite.Probe.THREAD_START
                    : method.equals("exit") ? MethodSite.Probe.THREAD_END : MethodSite.Probe.NONE;
        } else if (allocations && type.equals(UNSAFE)) {
            return method.equals("allocateMemory")
                    ? MethodSite.Probe.ALLOCATE
                    : method.equals("reallocateMemory") ? MethodSite.Probe.REALLOCATE : MethodSite.Probe.NONE;
        }
        return MethodSite.Probe.NONE;
    }
}
