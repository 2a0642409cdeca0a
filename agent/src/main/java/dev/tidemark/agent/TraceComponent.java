package dev.tidemark.agent;

import dev.tidemark.agent.trace.hit.Tracepoints;
import dev.tidemark.agent.trace.weave.Binder;
import dev.tidemark.internal.tracing.PointType;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.Objects;

/**
 * Defines an application's tracepoints, which options then select by this component's name. An interface of your own, or
 * one such as {@link java.util.function.LongConsumer}, gives each its types:
 *
 * <pre>{@code
 * interface Paid { void trace(String order, long cents); }
 *
 * static final TraceComponent SHOP = TraceComponent.of(MethodHandles.lookup(), "shop");
 * static final Paid PAID = SHOP.event("%s paid %d cents").level(2).groups("money").define(Paid.class);
 * }</pre>
 *
 * <p>Ids count from 0 in the order of definition. A tracepoint never throws, and is safe on any thread.
 */
public final class TraceComponent {
    private static final int USUAL_LEVEL = 3;

    private final MethodHandles.Lookup lookup;
    private final String name;

    private TraceComponent(MethodHandles.Lookup lookup, String name) {
        this.lookup = lookup;
        this.name = name;
    }

    /**
     * Opens a component. Several classes may share one by its name.
     *
     * @param lookup {@code MethodHandles.lookup()}, in a class that can see the tracepoints' interfaces
     * @throws IllegalArgumentException if the name is not plain, or is that of a built-in component
     */
    public static TraceComponent of(MethodHandles.Lookup lookup, String name) {
        Tracepoints.checkComponent(name);
        return new TraceComponent(Objects.requireNonNull(lookup), name);
    }

    /** Starts a tracepoint for something that happened. The template is printf's, with up to 8 conversions. */
    public Draft event(String template) {
        return new Draft(this, PointType.EVENT, template, USUAL_LEVEL, List.of());
    }

    /** Starts one for the start of some work, which {@code iprint} indents under. */
    public Draft entry(String template) {
        return new Draft(this, PointType.ENTRY, template, USUAL_LEVEL, List.of());
    }

    /** Starts one for the end of that work. */
    public Draft exit(String template) {
        return new Draft(this, PointType.EXIT, template, USUAL_LEVEL, List.of());
    }

    /** Starts one for something that went wrong. */
    public Draft exception(String template) {
        return new Draft(this, PointType.EXCEPTION, template, USUAL_LEVEL, List.of());
    }

    /** Starts one for work that ended by going wrong. */
    public Draft exceptionExit(String template) {
        return new Draft(this, PointType.EXIT_EXCEPTION, template, USUAL_LEVEL, List.of());
    }

    /** A tracepoint that is yet to be defined. It is immutable. */
    public static final class Draft {
        private final TraceComponent component;
        private final PointType type;
        private final String template;
        private final int level;
        private final List<String> groups;

        private Draft(TraceComponent component, PointType type, String template, int level, List<String> groups) {
            this.component = component;
            this.type = type;
            this.template = template;
            this.level = level;
            this.groups = groups;
        }

        /** Sets its level, from 0, the most important, to 9. It is 3 otherwise; up to 2 go to the buffers by default. */
        public Draft level(int level) {
            return new Draft(component, type, template, level, groups);
        }

        /** Sets its groups, of which it may have 8. */
        public Draft groups(String... groups) {
            return new Draft(component, type, template, level, List.of(groups));
        }

        /**
         * Defines it. An object among its arguments is shown by its class and identity, unless it is a string, a boxed
         * primitive, an enum or a class.
         *
         * @param shape an interface with one void method, which fires it; it may also have {@code boolean isOn()}
         * @throws IllegalArgumentException if the template does not fit that method's parameters
         */
        public <T> T define(Class<T> shape) {
            return Binder.bind(component.lookup, shape, component.name, type, level, groups, template);
        }
    }
}
