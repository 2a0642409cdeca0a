package dev.tidemark.agent.trace.weave;

import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.agent.trace.buffer.Callers;
import dev.tidemark.agent.trace.hit.Armed;
import dev.tidemark.agent.trace.hit.MethodSite;
import dev.tidemark.agent.trace.hit.MethodSites;
import dev.tidemark.agent.trace.hit.Printer;
import dev.tidemark.agent.trace.hit.Tracepoint;
import dev.tidemark.agent.trace.hit.Tracepoints;
import dev.tidemark.agent.trace.hit.TriggerActions;
import dev.tidemark.agent.trace.hit.ValueText;
import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.file.TraceLayout;
import dev.tidemark.internal.tracing.options.Action;
import dev.tidemark.internal.tracing.options.MethodSpec;
import dev.tidemark.internal.tracing.options.Trigger;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;

/**
 * Runs the paths of a hit and of the transformer once, before anything is instrumented. Otherwise they would load and
 * initialise classes from inside the loading of those very classes, and the JVM remembers such a failure for good.
 */
final class WarmUp {
    private WarmUp() {}

    static void run(MethodHook hook, Transformer transformer) throws IOException {
        Caller caller = Callers.current();
        Callers.sweep();
        hook.accept(null, 0);
        Wanted all = new Wanted(
                List.of(new MethodSpec(false, "*", "*", true), new MethodSpec(true, "*", "get*", false)),
                List.of(new Armed(new Trigger(
                        new Trigger.Method(new MethodSpec(false, "", "", false)), Action.RESUME, null, 1, 0))),
                true,
                true);
        byte[] bytes;
        // Of the JDK's classes, this has most kinds of attribute and instruction in the least code.
        try (InputStream in = Objects.requireNonNull(Object.class.getResourceAsStream("/java/lang/Runtime.class"))) {
            bytes = in.readAllBytes();
        }
        all.hasAnyOf("");
        ClassWeaver.weave(bytes, all);
        transformer.transform(null, Bridge.NAME, Object.class, null, bytes);
        MethodSites.all().forEach(site -> site.demand(MethodSite.Demand.NONE));
        Skipped.clear();
        for (Object value : List.of("", 1, 1L, 1.5, 'c', Action.SLEEP, Object.class, caller)) {
            ValueText.plain(value);
            ValueText.reference(value, 1);
        }
        "ZBCSIFDJ".chars().forEach(letter -> ValueText.primitive((char) letter, Double.doubleToLongBits(0.1)));
        for (BuiltIn each : BuiltIn.values()) {
            Tracepoint.load(caller, 0, 0);
            Printer.bytes(Printer.line(Tracepoints.of(each), caller, true) + "\u4e00\u0400");
            TraceLayout.pointEntry(0, each.definition(), each.kinds());
        }
        // A stack that overflows inside a buffer's code would load these, and the JVM complains of that.
        for (String name : List.of(
                "jdk.internal.misc.ScopedMemoryAccess$ScopedAccessError",
                "jdk.internal.misc.ScopedMemoryAccess$Scope$ScopedAccessError",
                "java.lang.foreign.MemorySegment$Scope")) {
            Class.forName(Object.class.getModule(), name);
        }
        TriggerActions.before(0, caller);
        TriggerActions.logStack(caller, 0, 1);
        caller.indent = 0;
    }
}
