package dev.tidemark.agent.trace;

import dev.tidemark.internal.model.trace.BuiltIn;
import dev.tidemark.internal.xtrace.MethodSpec;
import dev.tidemark.internal.xtrace.Setup;
import dev.tidemark.internal.xtrace.Trigger;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The methods that the options need instrumented. It is asked while classes load, so it uses only what is loaded. */
record Wanted(List<MethodSpec> methods, List<Armed> triggers, boolean threads, boolean allocations) {
    static final Wanted NOTHING = new Wanted(List.of(), List.of(), false, false);

    private static final String THREAD = "java/lang/Thread";
    private static final String UNSAFE = "jdk/internal/misc/Unsafe";

    /** Once the tracepoints have these options. */
    static Wanted of(Setup setup) {
        boolean shown = Stream.of(BuiltIn.values())
                .anyMatch(each -> each.definition().component().equals("mt")
                        && Points.of(each).isOn());
        return new Wanted(
                shown ? setup.methods() : List.of(),
                setup.triggers().stream()
                        .filter(trigger -> trigger.on() instanceof Trigger.Method)
                        .map(Points::armed)
                        .toList(),
                Points.of(BuiltIn.THREAD_START).isOn()
                        || Points.of(BuiltIn.THREAD_END).isOn(),
                Points.of(BuiltIn.LARGE_ALLOCATION).isOn());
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

    Site.Use useOf(String type, String method) {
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
        return new Site.Use(traced, arguments, List.copyOf(own), probe(type, method));
    }

    private Site.Probe probe(String type, String method) {
        if (threads && type.equals(THREAD)) {
            return method.equals("start")
                    ? Site.Probe.THREAD_START
                    : method.equals("exit") ? Site.Probe.THREAD_END : Site.Probe.NONE;
        } else if (allocations && type.equals(UNSAFE)) {
            return method.equals("allocateMemory")
                    ? Site.Probe.ALLOCATE
                    : method.equals("reallocateMemory") ? Site.Probe.REALLOCATE : Site.Probe.NONE;
        }
        return Site.Probe.NONE;
    }
}
