package dev.tidemark.cli.text;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.Figures;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.DeathSummary;
import dev.tidemark.internal.sources.compare.Change;
import dev.tidemark.internal.sources.compare.Comparison;
import dev.tidemark.internal.sources.compare.Run;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sentences and the tables of a comparison, with at most {@code most} accounts in each table. */
public record CompareSheets(Comparison comparison, int most) {
    private static final Duration HOUR = Duration.ofHours(1);

    /** Who each run was. */
    public static String about(String file, Run run) {
        Headline headline = Headline.of(run.history());
        DeathSummary death = run.report().death();
        return file + ": " + (headline.name() + "  " + headline.about()).strip()
                + (run.span().isZero() ? "" : ", " + Sizes.span(run.span()))
                + run.failure()
                        .or(() -> Optional.ofNullable(death).map(DeathSummary::summary))
                        .map(end -> ". " + end)
                        .orElse("");
    }

    /** The answer to whether the change helped. */
    public String summary() {
        List<String> counts = Stream.of(
                        Map.entry("fixed", comparison.fixed()), Map.entry("new", comparison.introduced()),
                        Map.entry("still there", comparison.remaining()),
                                Map.entry("not confirmed as fixed", comparison.unconfirmed()))
                .filter(group -> !group.getValue().isEmpty())
                .map(group -> Sizes.count(group.getValue().size(), "finding")
                        + (group.getValue().size() == 1 ? " is " : " are ")
                        + group.getKey())
                .toList();
        String size = comparison
                .total()
                .map(CompareSheets::moved)
                .orElse("Together, the accounts changed by " + Figures.signed(comparison.growth()) + ".");
        return verdict() + " " + size
                + (counts.isEmpty() ? " Neither run has a finding." : " " + String.join(", ", counts) + ".");
    }

    private String verdict() {
        return switch (comparison.outcome()) {
                    case BETTER -> "Better.";
                    case WORSE -> "Worse.";
                    case MIXED -> "Mixed.";
                    case NO_DIFFERENCE -> "No real difference.";
                    case NO_VERDICT -> "No verdict.";
                }
                + comparison
                        .after()
                        .failure()
                        .map(failure -> " " + failure.replaceFirst("^It ", "The later run "))
                        .orElse("");
    }

    private static String moved(Change total) {
        Change.Level before = Objects.requireNonNull(total.before());
        Change.Level after = Objects.requireNonNull(total.after());
        return (total.label().equals("RSS") ? "RSS" : "The " + total.label()) + " went from "
                + Sizes.mib(before.bytes()) + " to " + Sizes.of(after.bytes())
                + (before.peak() == null || after.peak() == null
                        ? "."
                        : ", and its peak from " + Sizes.mib(before.highest()) + " to " + Sizes.mib(after.highest())
                                + ".");
    }

    public List<Sheet> sheets() {
        return Stream.of(Change.Group.values())
                .map(this::sheet)
                .filter(sheet -> !sheet.lines().isEmpty())
                .toList();
    }

    private Sheet sheet(Change.Group group) {
        List<Change> all = comparison.changes().stream()
                .filter(change -> change.group() == group && (most == Integer.MAX_VALUE || change.highest() >= MIB))
                .toList();
        List<Change> shown = all.stream().limit(most).toList();
        double largest = (double)
                Math.max(1, shown.stream().mapToLong(Change::magnitude).max().orElse(0));
        String title =
                switch (group) {
                    case TOTAL -> "In all";
                    case ROW -> "Rows";
                    case OWNER -> "Owners";
                    case STACK -> "Stacks, estimated";
                    case HOLDER -> "Holders";
                    case CATEGORY -> "The JVM's categories";
                };
        return new Sheet(
                "lrrrrr",
                List.of(title + ", in MiB", "before", "after", "change", "peak", "growth"),
                shown.stream()
                        .map(change -> line(change, change.magnitude() / largest))
                        .toList(),
                all.stream().allMatch(Change::isOfBoth) ? "" : "A dash marks what that file does not have.");
    }

    private static Sheet.Line line(Change change, double share) {
        return new Sheet.Line(
                Sheet.Role.ITEM,
                share,
                change.label(),
                Figures.mib(change.before() == null ? null : change.before().bytes()),
                Figures.mib(change.after() == null ? null : change.after().bytes()),
                change.isOfBoth() ? (change.difference() >= MIB / 20 ? "+" : "") + Sizes.mib(change.difference()) : "",
                pair(change, level -> level.peak() == null ? null : Sizes.mib(level.peak())),
                pair(
                        change,
                        level -> level.perHour() == null
                                ? null
                                : level.perHour() < MIB ? "0" : Sizes.rate(level.perHour(), HOUR)));
    }

    private static String pair(Change change, Function<Change.Level, @Nullable String> figure) {
        List<String> both = Stream.of(change.before(), change.after())
                .map(level -> level == null
                        ? "-"
                        : Objects.requireNonNullElse(figure.apply(level), level.highest() == 0 ? "0" : "-"))
                .toList();
        return both.stream().allMatch(cell -> cell.equals("-") || cell.equals("0")) ? "" : String.join(" to ", both);
    }
}
