package dev.tidemark.internal.tracing.options;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.Component;
import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.Destination;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The options in force, in their order. Replaying them on a tracepoint gives its state, whenever it was defined. */
public record Setup(List<TraceOption> options) {
    public static final Setup OFF = new Setup(List.of());

    private static final int MAX_OPTIONS = 2000;
    private static final List<TraceOption> DEFAULTS =
            Xtrace.parse("maximal=all{level2},exception=gc{gclogger}", name -> "");

    /** These do something once, and leave nothing in force. */
    private static final List<String> PASSING =
            List.of("what", "help", "suspend", "resume", "for", "fatalassert", "nofatalassert");

    public Setup {
        options = List.copyOf(options);
    }

    /** A tracepoint's destinations, and its triggers. */
    public record State(int bits, List<Trigger> triggers) {}

    public boolean isOff() {
        return options.isEmpty();
    }

    /** The first options bring the defaults with them, and {@code off} drops all before it. */
    public Setup with(List<TraceOption> more) {
        List<TraceOption> all = new ArrayList<>(more.isEmpty() && isOff() ? DEFAULTS : options);
        for (TraceOption option : more) {
            if (option.name().equals("off")) {
                all.clear();
                continue;
            }
            // The options "what" and "help" only ask, so they do not bring the defaults.
            all.addAll(
                    all.isEmpty()
                                    && !option.name().equals("what")
                                    && !option.name().equals("help")
                            ? DEFAULTS
                            : List.of());
            if (!PASSING.contains(option.name())) {
                // A program that keeps switching something on and off must not fill the list.
                all.removeIf(earlier -> earlier.text().equals(option.text()) || dropsRules(option, earlier));
                all.add(option);
            }
        }
        if (all.size() > MAX_OPTIONS) {
            throw new Problem(
                    "more than " + Sizes.count(MAX_OPTIONS) + " trace options would be in force",
                    "start afresh with 'off'");
        }
        return new Setup(all);
    }

    private static boolean dropsRules(TraceOption option, TraceOption earlier) {
        return option.text().matches("(?i)none(=all|=\\{all\\})?") && earlier.value() instanceof TraceOption.Routing;
    }

    /** Refuses options that name what a known component lacks, and returns notes on those that select nothing yet. */
    public static List<String> check(List<TraceOption> options, List<Component> components) {
        Setup given = new Setup(options);
        return Stream.concat(
                        given.values(TraceOption.Routing.class).map(TraceOption.Routing::selection),
                        given.triggers().stream()
                                .flatMap(trigger -> trigger.on() instanceof Trigger.Points on
                                        ? Stream.of(on.selection())
                                        : Stream.of()))
                .flatMap(selection -> selection.check(components).stream())
                .distinct()
                .toList();
    }

    public State stateOf(Definition point) {
        int bits = 0;
        List<Trigger> triggers = new ArrayList<>();
        for (TraceOption option : options) {
            if (option.value() instanceof TraceOption.Routing rule
                    && rule.selection().matches(point)) {
                bits = rule.clears() || rule.selection().negated() ? bits & ~rule.bits() : bits | rule.bits();
                triggers.removeIf(any -> rule.clears());
            } else if (option.value() instanceof TraceOption.Triggers clauses) {
                clauses.triggers().forEach(trigger -> apply(trigger, point, triggers));
            }
        }
        return point.obsolete()
                ? new State(0, List.of())
                : new State(bits | (triggers.isEmpty() ? 0 : Destination.TRIGGER.bit()), triggers);
    }

    private static void apply(Trigger trigger, Definition point, List<Trigger> triggers) {
        if (trigger.on() instanceof Trigger.Points on && on.selection().matches(point)) {
            if (on.negated()) {
                triggers.clear();
            } else {
                triggers.add(trigger);
            }
        } else if (trigger.on() instanceof Trigger.NativeMemory
                && point.equals(BuiltIn.NATIVE_THRESHOLD.definition())) {
            triggers.add(trigger);
        }
    }

    private <T> Stream<T> values(Class<T> type) {
        return options.stream().map(TraceOption::value).filter(type::isInstance).map(type::cast);
    }

    /** The value of the last option of this name. */
    public <T> Optional<T> last(String name, Class<T> type) {
        return new Setup(options.stream()
                        .filter(option -> option.name().equals(name))
                        .toList())
                .values(type)
                .reduce((a, b) -> b);
    }

    public long amount(String name, long otherwise) {
        return last(name, TraceOption.Amount.class)
                .map(TraceOption.Amount::amount)
                .orElse(otherwise);
    }

    public List<MethodSpec> methods() {
        return values(TraceOption.Methods.class)
                .flatMap(methods -> methods.specs().stream())
                .toList();
    }

    public List<Trigger> triggers() {
        return values(TraceOption.Triggers.class)
                .flatMap(clauses -> clauses.triggers().stream())
                .toList();
    }

    /** The thresholds of native memory, in bytes. */
    public List<Long> thresholds() {
        return Stream.concat(
                        options.stream()
                                .filter(option -> option.name().equals("threshold"))
                                .map(option -> ((TraceOption.Amount) option.value()).amount()),
                        triggers().stream()
                                .flatMap(trigger -> trigger.on() instanceof Trigger.NativeMemory on
                                        ? Stream.of(on.bytes())
                                        : Stream.of()))
                .distinct()
                .sorted()
                .toList();
    }

    /** Whether any record may go to a buffer. */
    public boolean buffers() {
        int buffered = Destination.MINIMAL.bit() | Destination.MAXIMAL.bit() | Destination.EXCEPTION.bit();
        return values(TraceOption.Routing.class)
                .anyMatch(rule -> !rule.clears() && !rule.selection().negated() && (rule.bits() & buffered) != 0);
    }

    /** {@code print} and {@code iprint} share a destination, and the last decides for both. */
    public boolean indents() {
        return lastOf("print", "iprint")
                .filter(option -> option.name().equals("iprint"))
                .isPresent();
    }

    /** Where each thread's counter starts. A thread is traced while its own is at least 0. */
    public int threadCount() {
        return lastOf("suspendcount", "resumecount")
                .map(option -> (int)
                        (option.name().equals("resumecount")
                                ? -amount(option.name(), 0)
                                : amount(option.name(), 0) - 1))
                .orElse(0);
    }

    private Optional<TraceOption> lastOf(String... names) {
        return options.stream()
                .filter(option -> List.of(names).contains(option.name()))
                .reduce((a, b) -> b);
    }
}
