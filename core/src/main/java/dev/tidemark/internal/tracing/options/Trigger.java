package dev.tidemark.internal.tracing.options;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One clause of {@code trigger=}.
 *
 * @param action for a method, that of its entry
 * @param count how often it may fire; negative for no limit
 */
public record Trigger(
        On on, @Nullable Action action, @Nullable Action exitAction, long delay, long count) {
    private static final long MOST = 1_000_000_000;

    /** What sets it off. */
    public sealed interface On {}

    /** Negated, it takes the earlier triggers off them. */
    public record Points(Selection selection, boolean negated) implements On {}

    public record Method(MethodSpec spec) implements On {}

    /** Native memory passes this many bytes. */
    public record NativeMemory(long bytes) implements On {}

    static Trigger parse(Span clause) {
        boolean negated = clause.text().startsWith("!");
        int brace = clause.text().indexOf('{');
        Span kind = clause.part(negated ? 1 : 0, brace < 0 ? clause.text().length() : brace);
        List<String> kinds = List.of("method", "tpnid", "group", "native");
        if (!kinds.contains(kind.lower())) {
            throw kind.unknown("a kind of trigger", kinds);
        }
        boolean method = kind.lower().equals("method");
        Span rest = clause.from(brace < 0 ? clause.text().length() : brace);
        List<Span> fields = new ArrayList<>(rest.unwrapped().split(','));
        int actions = method ? 2 : 1;
        String form = kind.lower() + "{WHAT," + (method ? "ENTRY_ACTION,EXIT_ACTION" : "ACTION") + "[,DELAY[,COUNT]]}";
        if (rest.unwrapped().equals(rest) || fields.size() > 3 + actions) {
            throw clause.wrong("'" + clause.text() + "' is not a trigger", "write " + form);
        }
        while (fields.size() < 3 + actions) {
            fields.add(new Span("", 0, ""));
        }
        Action action = fields.get(1).isEmpty() ? null : Action.parse(fields.get(1));
        Action exitAction = !method || fields.get(2).isEmpty() ? null : Action.parse(fields.get(2));
        if (action == null && exitAction == null && !negated) {
            throw clause.wrong("'" + clause.text() + "' has no action", "write " + form);
        }
        Span delay = fields.get(1 + actions);
        Span count = fields.get(2 + actions);
        return new Trigger(
                on(kind, fields.get(0), negated),
                action,
                exitAction,
                delay.isEmpty() ? 0 : delay.number(0, MOST, "the delay"),
                count.isEmpty() ? -1 : count.number(-1, MOST, "the count"));
    }

    private static On on(Span kind, Span what, boolean negated) {
        if (kind.lower().equals("tpnid") || kind.lower().equals("group")) {
            return new Points(kind.lower().equals("tpnid") ? Selection.ofIds(what) : Selection.ofGroup(what), negated);
        } else if (negated || what.text().startsWith("!") || what.text().endsWith("()")) {
            throw kind.wrong("a " + kind.lower() + " trigger takes no '!' and no '()'", "leave that out");
        }
        return kind.lower().equals("method")
                ? new Method(MethodSpec.parse(what))
                : new NativeMemory(what.size(MIB, 1024 * GIB, "the threshold"));
    }
}
