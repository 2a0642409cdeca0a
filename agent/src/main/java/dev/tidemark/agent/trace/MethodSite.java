package dev.tidemark.agent.trace;

import java.util.List;
import org.objectweb.asm.Type;

/** An instrumented method. It keeps its number for good, since a call that is under way goes on in its old code. */
final class MethodSite {
    /** What the built-in components watch. */
    enum Probe {
        NONE,
        THREAD_START,
        THREAD_END,
        ALLOCATE,
        REALLOCATE
    }

    /** What is wanted of it. */
    record Demand(boolean traced, boolean arguments, List<Armed> triggers, Probe probe) {
        static final Demand NONE = new Demand(false, false, List.of(), Probe.NONE);

        boolean needsExits() {
            return traced || !triggers.isEmpty();
        }

        boolean needsArguments() {
            return arguments || probe == Probe.ALLOCATE || probe == Probe.REALLOCATE;
        }

        boolean isWanted() {
            return needsExits() || probe != Probe.NONE;
        }
    }

    final int number;
    final String type;
    final String method;
    final String name;
    final boolean isStatic;

    /** The letter of each parameter, and last that of the result. */
    final String letters;

    volatile Demand use = Demand.NONE;

    /** The {@link Store#number} whose dictionary has it. */
    volatile int definedIn;

    MethodSite(int number, String type, String method, String descriptor, boolean isStatic) {
        this.number = number;
        this.type = type;
        this.method = method;
        this.name = type + "." + method + descriptor;
        this.isStatic = isStatic;
        StringBuilder letters = new StringBuilder();
        for (Type parameter : Type.getArgumentTypes(descriptor)) {
            letters.append(parameter.getDescriptor().charAt(0));
        }
        this.letters = letters.append(
                        Type.getReturnType(descriptor).getDescriptor().charAt(0))
                .toString()
                .replace('[', 'L');
    }
}
