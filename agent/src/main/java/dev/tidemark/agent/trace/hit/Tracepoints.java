package dev.tidemark.agent.trace.hit;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.Component;
import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.PointType;
import dev.tidemark.internal.tracing.Template;
import dev.tidemark.internal.tracing.options.Setup;
import dev.tidemark.internal.tracing.options.Trigger;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** All tracepoints, by component. Each gets the options in force when it is defined, and again when they change. */
public final class Tracepoints {
    private static final int MAX_POINTS = 100_000;
    private static final int MAX_GROUPS = 8;
    private static final Pattern NAME = Pattern.compile("[A-Za-z_][\\w-]{0,39}");

    private static final Map<BuiltIn, Tracepoint> BUILT_IN = new EnumMap<>(BuiltIn.class);
    private static final Map<String, List<Tracepoint>> OWN = new LinkedHashMap<>();
    private static IdentityHashMap<Trigger, Armed> armed = new IdentityHashMap<>();
    private static Setup setup = Setup.OFF;
    private static int defined;

    static {
        Stream.of(BuiltIn.values())
                .forEach(each -> BUILT_IN.put(each, new Tracepoint(each.definition(), each.kinds())));
    }

    private Tracepoints() {}

    public static Tracepoint of(BuiltIn point) {
        return Objects.requireNonNull(BUILT_IN.get(point));
    }

    public static void checkComponent(String name) {
        checkName(name);
        if (Stream.of(
                        BuiltIn.components().stream().map(Component::name),
                        BuiltIn.ALIASES.keySet().stream(),
                        Stream.of("all", "tpnid"))
                .flatMap(names -> names)
                .anyMatch(name::equalsIgnoreCase)) {
            throw new IllegalArgumentException("the component's name '" + name + "' is taken; choose another");
        }
    }

    private static void checkName(String name) {
        if (!NAME.matcher(name).matches()) {
            throw new IllegalArgumentException(
                    "'" + name + "' is no name; use up to 40 letters, digits, '_' and '-', and start with a letter");
        }
    }

    /** A tracepoint that is defined again, as by a class that is reloaded, keeps its id. */
    public static Tracepoint define(
            String component, PointType type, int level, List<String> groups, String template, String kinds) {
        groups.forEach(Tracepoints::checkName);
        if (level < 0
                || level > 9
                || groups.size() > MAX_GROUPS
                || groups.stream().anyMatch(group -> group.matches("(?i)l(evel)?\\d+"))) {
            throw new IllegalArgumentException("a tracepoint has a level from 0 to 9, and up to " + MAX_GROUPS
                    + " groups that are not named like levels");
        }
        Template.of(template, kinds);
        synchronized (Tracepoints.class) {
            List<Tracepoint> points = OWN.computeIfAbsent(component, key -> new ArrayList<>());
            for (Tracepoint point : points) {
                if (point.kinds.equals(kinds)
                        && point.definition.template().equals(template)
                        && point.definition.equals(new Definition(
                                component, point.definition.id(), type, level, groups, template, false))) {
                    return point;
                }
            }
            if (defined == MAX_POINTS) {
                throw new IllegalStateException("there are " + Sizes.count(MAX_POINTS)
                        + " tracepoints already; define each once, in a static field");
            }
            Tracepoint point = new Tracepoint(
                    new Definition(component, points.size(), type, level, groups, template, false), kinds);
            points.add(point);
            defined++;
            update(point);
            return point;
        }
    }

    public static synchronized List<Component> own() {
        return OWN.entrySet().stream()
                .map(each -> new Component(
                        each.getKey(),
                        each.getValue().stream().map(point -> point.definition).toList(),
                        false))
                .toList();
    }

    private static Stream<Tracepoint> selectable() {
        return Stream.concat(BUILT_IN.values().stream(), OWN.values().stream().flatMap(List::stream))
                .filter(point -> !point.definition
                        .component()
                        .equals(BuiltIn.STACK.definition().component()));
    }

    /** A trigger that stays in force keeps its counts. */
    public static synchronized void apply(Setup next) {
        IdentityHashMap<Trigger, Armed> before = armed;
        armed = new IdentityHashMap<>();
        next.triggers().forEach(trigger -> armed.put(trigger, before.getOrDefault(trigger, new Armed(trigger))));
        setup = next;
        selectable().forEach(Tracepoints::update);
    }

    public static synchronized Armed armed(Trigger trigger) {
        return Objects.requireNonNull(armed.get(trigger));
    }

    private static void update(Tracepoint point) {
        Setup.State state = setup.stateOf(point.definition);
        point.triggers = state.triggers().stream().map(Tracepoints::armed).toArray(Armed[]::new);
        point.bits = state.bits();
    }

    public static synchronized Map<String, Long> counts() {
        Map<String, Long> counts = new LinkedHashMap<>();
        selectable()
                .filter(point -> point.count.sum() > 0)
                .forEach(point -> counts.put(point.definition.name(), point.count.sum()));
        return counts;
    }

    public static synchronized void resetCounts() {
        selectable().forEach(point -> point.count.reset());
    }
}
