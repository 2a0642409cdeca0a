package dev.tidemark.agent.trace.weave;

import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.agent.trace.buffer.Callers;
import dev.tidemark.agent.trace.hit.MethodSites;
import dev.tidemark.agent.trace.hit.Tracepoint;
import dev.tidemark.agent.trace.hit.Tracepoints;
import dev.tidemark.agent.trace.hit.ValueText;
import dev.tidemark.internal.tracing.BuiltIn;
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps the loaded classes as the options want them, and sees each class that loads. */
public final class Transformer implements ClassFileTransformer {
    private final Instrumentation instrumentation;
    private final Set<String> woven = ConcurrentHashMap.newKeySet();
    private final Tracepoint loading = Tracepoints.of(BuiltIn.CLASS_LOAD);
    private volatile Wanted wanted = Wanted.NOTHING;
    private boolean bridged;
    private boolean added;

    public Transformer(Instrumentation instrumentation) {
        this.instrumentation = instrumentation;
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String type,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] bytes) {
        if (type == null) {
            return null;
        }
        Caller caller = Callers.current();
        boolean was = caller.busy;
        caller.busy = true;
        try {
            if (!was && redefined == null && !type.startsWith(Exempt.OUR_PATH)) {
                loading.hit(caller, type, loader == null ? "the boot loader" : ValueText.plain(loader), bytes.length);
            }
            return weave(type, bytes);
        } catch (RuntimeException | LinkageError | VirtualMachineError failure) {
            Skipped.failed(type, failure);
            return null;
        } finally {
            caller.busy = was;
        }
    }

    private byte @Nullable [] weave(String type, byte[] bytes) {
        Wanted now = wanted;
        byte[] result = isWanted(now, type) ? ClassWeaver.weave(bytes, now) : null;
        if (result != null) {
            woven.add(type);
        }
        return result;
    }

    private static boolean isWanted(Wanted wanted, String type) {
        if (!wanted.hasAnyOf(type)) {
            return false;
        }
        String obstacle = Exempt.whyNot(type);
        if (obstacle != null) {
            Skipped.add(type.startsWith(Exempt.OUR_PATH) ? Exempt.OUR_PATH + "*" : type, obstacle);
        }
        return obstacle == null;
    }

    /** The engine's lock is held, and the thread is busy. */
    public void apply(Wanted next) throws ReflectiveOperationException, IOException {
        boolean needed = !next.equals(Wanted.NOTHING) || loading.isOn();
        if (needed && !bridged) {
            MethodHook hook = new MethodHook();
            WarmUp.run(hook, this);
            Bridge.install(instrumentation, hook);
            bridged = true;
        }
        if (needed && !added) {
            instrumentation.addTransformer(this, true);
            added = true;
        }
        if (!next.equals(wanted)) {
            wanted = next;
            Skipped.clear();
            MethodSites.all().forEach(site -> site.demand(next.demandOn(site.type, site.method)));
            retransform(next);
        }
        if (!needed && added) {
            instrumentation.removeTransformer(this);
            added = false;
        }
    }

    /** A class that is left out by the transformer gets its own bytecode back. */
    private void retransform(Wanted next) {
        Set<String> before = Set.copyOf(woven);
        woven.clear();
        Class<?>[] classes = Stream.<Class<?>>of(instrumentation.getAllLoadedClasses())
                .filter(instrumentation::isModifiableClass)
                .filter(type -> before.contains(nameOf(type)) || isWanted(next, nameOf(type)))
                .toArray(Class<?>[]::new);
        retransform(classes);
    }

    /** Retransforming is all or nothing, so a class that the JVM refuses is found by halving. */
    private void retransform(Class<?>[] classes) {
        try {
            if (classes.length > 0) {
                instrumentation.retransformClasses(classes);
            }
        } catch (UnmodifiableClassException | RuntimeException | LinkageError | InternalError refused) {
            if (classes.length == 1) {
                Skipped.failed(nameOf(classes[0]), refused);
            } else {
                retransform(Arrays.copyOfRange(classes, 0, classes.length / 2));
                retransform(Arrays.copyOfRange(classes, classes.length / 2, classes.length));
            }
        }
    }

    private static String nameOf(Class<?> type) {
        return type.getName().replace('.', '/');
    }

    public boolean runLast(Runnable work) {
        return Bridge.runLast(instrumentation, work);
    }

    public long methods() {
        return MethodSites.all().stream()
                .filter(site -> site.demand.needsExits() && woven.contains(site.type))
                .count();
    }
}
