package dev.tidemark.agent.trace.hit;

import dev.tidemark.agent.trace.buffer.Store;
import java.util.List;
import org.objectweb.asm.Type;

/** An instrumented method. It keeps its number for good, since a call that is under way goes on in its old code. */
public final class MethodSite {
    /** What the built-in components watch. */
    public enum Probe {
        NONE,
        THREAD_START,
        THREAD_END,
        ALLOCATE,
        REALLOCATE
    }

    /** What the options want done at a method. */
    public record Demand(boolean traced, boolean arguments, List<Armed> triggers, Probe probe) {
        public static final Demand NONE = new Demand(false, false, List.of(), Probe.NONE);

        public boolean needsExits() {
            return traced || !triggers.isEmpty();
        }

        public boolean needsArguments() {
            return arguments || probe == Probe.ALLOCATE || probe == Probe.REALLOCATE;
        }

        public boolean isWanted() {
            return needsExits() || probe != Probe.NONE;
        }
    }

    public final int number;
    public final String type;
    public final String method;
    public final String name;
    public final boolean isStatic;

    /** The letter of each parameter, and last that of the result. */
    public final String letters;

    public volatile Demand demand = Demand.NONE;

    /** Whether its demand is for its entries and exits alone. */
    public volatile boolean isOnlyTraced;

    /** The {@link Store#number} of the store whose dictionary has it. */
    public volatile int definedIn;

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

    public void demand(Demand wanted) {
        isOnlyTraced = false;
        demand = wanted;
        isOnlyTraced =
                wanted.traced() && !wanted.arguments() && wanted.triggers().isEmpty() && wanted.probe() == Probe.NONE;
    }
}
