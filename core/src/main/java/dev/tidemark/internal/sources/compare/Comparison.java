package dev.tidemark.internal.sources.compare;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a change did, between two runs.
 *
 * @param changes by group, and in each the largest change first
 * @param remaining the findings of the later run that the earlier one had too
 * @param unconfirmed those of the earlier run that the later one lacks, but could not have shown or has not made smaller
 * @param cautions what makes the two hard to compare
 */
public record Comparison(
        Run before,
        Run after,
        List<Change> changes,
        List<Finding> fixed,
        List<Finding> introduced,
        List<Finding> remaining,
        List<Finding> unconfirmed,
        List<String> cautions) {
    private static final long LEAST_LISTED = 64 * KIB;

    /** A change of less than this is within what two runs of one program differ by. */
    private static final long LEAST_CHANGE = 8 * MIB;

    /** The ids are a contract. */
    public enum Outcome {
        BETTER,
        WORSE,
        MIXED,
        NO_DIFFERENCE,
        NO_VERDICT
    }

    public Comparison {
        changes = List.copyOf(changes);
        fixed = List.copyOf(fixed);
        introduced = List.copyOf(introduced);
        remaining = List.copyOf(remaining);
        unconfirmed = List.copyOf(unconfirmed);
        cautions = List.copyOf(cautions);
    }

    public static Comparison of(Run before, Run after) {
        boolean divided = Stream.of(before, after)
                .noneMatch(run -> run.evidence()
                                .rows()
                                .getOrDefault(Kind.MALLOC, Series.UNKNOWN)
                                .last()
                        > 0);
        List<Change> changes = changes(Levels.of(before, divided), Levels.of(after, divided));
        Fixes fixes = new Fixes(before, after, changes);
        Map<Boolean, List<Finding>> gone = before.findings().stream()
                .filter(old -> after.findings().stream().noneMatch(now -> isSame(old, now)))
                .collect(Collectors.partitioningBy(fixes::isShown));
        // What one look calls suspect, a watch calls a leak. That is only worse if the earlier run could have shown
        // growth too.
        Map<Boolean, List<Finding>> known = after.findings().stream()
                .collect(Collectors.partitioningBy(now -> before.findings().stream()
                        .anyMatch(old -> isSame(old, now)
                                && (now.verdict() != Verdict.LEAK
                                        || old.verdict() == Verdict.LEAK
                                        || !before.judged(Coverage.Area.GROWTH)))));
        return new Comparison(
                before,
                after,
                changes,
                gone.getOrDefault(true, List.of()),
                known.getOrDefault(false, List.of()),
                known.getOrDefault(true, List.of()),
                gone.getOrDefault(false, List.of()),
                cautions(before, after, changes));
    }

    private static List<Change> changes(Map<String, Levels.Named> before, Map<String, Levels.Named> after) {
        Map<String, Levels.Named> all = new LinkedHashMap<>(before);
        all.putAll(after);
        Function<Map<String, Levels.Named>, Set<Change.Group>> groups = run -> run.values().stream()
                .map(Levels.Named::group)
                .filter(group -> group != Change.Group.TOTAL)
                .collect(Collectors.toSet());
        Set<Change.Group> earlier = groups.apply(before);
        Set<Change.Group> later = groups.apply(after);
        return all.entrySet().stream()
                .map(each -> new Change(
                        each.getValue().group(),
                        each.getKey(),
                        each.getValue().label(),
                        level(
                                before.get(each.getKey()),
                                earlier.contains(each.getValue().group())),
                        level(
                                after.get(each.getKey()),
                                later.contains(each.getValue().group()))))
                .filter(change -> change.highest() >= LEAST_LISTED)
                .sorted(Comparator.comparing(Change::group)
                        .thenComparingLong(change -> change.group() == Change.Group.TOTAL ? 0 : -change.magnitude())
                        .thenComparingLong(change -> -change.highest()))
                .toList();
    }

    private static Change.@Nullable Level level(Levels.@Nullable Named account, boolean hasItsKind) {
        return account != null ? account.level() : hasItsKind ? Change.Level.NOTHING : null;
    }

    /** Lines move with a change, and one run may know a holder or a method that the other does not. */
    private static boolean isSame(Finding old, Finding now) {
        boolean bothUrgent =
                Stream.of(old, now).allMatch(finding -> finding.verdict().compareTo(Verdict.SUSPECT) <= 0);
        boolean otherMethod = old.line() != null
                && now.line() != null
                && !old.line().name().equals(now.line().name());
        boolean sameMethod = old.line() != null && now.line() != null && !otherMethod;
        boolean bothHeld = !old.path().isEmpty() && !now.path().isEmpty();
        boolean sameHolder = bothHeld && old.path().equals(now.path());
        return (bothUrgent || old.verdict() == now.verdict())
                && (sameHolder || (old.subject().equals(now.subject()) && !otherMethod && (sameMethod || !bothHeld)));
    }

    private static List<String> cautions(Run before, Run after, List<Change> changes) {
        List<String> cautions = new ArrayList<>();
        if (before.span().isZero() != after.span().isZero()) {
            cautions.add("The " + (before.span().isZero() ? "earlier" : "later")
                    + " file is of a single moment, so only the other can show growth.");
        } else if (differInLength(before, after)) {
            cautions.add("The runs differ in length, " + Sizes.span(before.span()) + " against "
                    + Sizes.span(after.span()) + ". Where memory grows, the rates say more than the sizes.");
        }
        for (Run run : List.of(before, after)) {
            String which = run.equals(before) ? "earlier" : "later";
            if (run.cutShort()) {
                cautions.add("The " + which + " file is cut short, so its figures can be too low.");
            }
            if (run.history().hasStaleLedger()) {
                cautions.add("The ledger of the " + which + " run is from well below its peak.");
            }
        }
        Long start = before.history().about().start();
        Long end = after.history().about().end();
        if (start != null
                && end != null
                && start > end
                && before.history().isDated()
                && after.history().isDated()) {
            cautions.add("The first file is the newer one. If that is a mistake, give them the other way round.");
        }
        if (changes.stream().noneMatch(Change::isOfBoth)) {
            throw new Problem(
                    "the two files have no figure in common",
                    "give two of one kind, such as two from 'tidemark memory PID --save FILE'");
        }
        return cautions;
    }

    private static boolean differInLength(Run before, Run after) {
        long shorter = Math.min(before.span().toMillis(), after.span().toMillis());
        long longer = Math.max(before.span().toMillis(), after.span().toMillis());
        return longer > (shorter == 0 ? 0 : shorter * 3 / 2 + 2_000);
    }

    /** Sizes count only between whole runs of about the same length. A run that failed is never the better one. */
    public Outcome outcome() {
        long least = Math.max(LEAST_CHANGE, total().map(Change::highest).orElse(0L) / 20);
        long fall = -Math.min(growth(), total().map(Change::peakDifference).orElse(0L));
        boolean alike = !differInLength(before, after)
                && Stream.of(before, after)
                        .noneMatch(run -> run.cutShort() || run.failure().isPresent());
        boolean survived = before.failure().isPresent()
                && after.failure().isEmpty()
                && !after.cutShort()
                && !after.span().isZero()
                && after.span().compareTo(before.span()) >= 0;
        boolean better =
                !fixed.isEmpty() || (survived && remaining.isEmpty()) || (alike && fall >= least && growth() < least);
        boolean worse = !introduced.isEmpty()
                || (after.failure().isPresent() && before.failure().isEmpty())
                || (alike && growth() >= least);
        if (better || worse) {
            return !worse ? Outcome.BETTER : better ? Outcome.MIXED : Outcome.WORSE;
        }
        return alike && unconfirmed.isEmpty() ? Outcome.NO_DIFFERENCE : Outcome.NO_VERDICT;
    }

    /** RSS where both have it, and else the live heap. */
    public Optional<Change> total() {
        return changes.stream()
                .filter(change -> change.group() == Change.Group.TOTAL && change.isOfBoth())
                .min(Comparator.comparing(change -> !change.id().equals("rss")));
    }

    /** By how much more memory the later run took, at its end or at its peak, whichever is more. Without RSS, the holders or the categories are summed. */
    public long growth() {
        Optional<Change> rss = total().filter(change -> change.id().equals("rss"));
        Change.Group summed = Stream.of(
                        Change.Group.HOLDER,
                        Change.Group.CATEGORY,
                        Change.Group.OWNER,
                        Change.Group.ROW,
                        Change.Group.TOTAL)
                .filter(group -> changes.stream().anyMatch(change -> change.group() == group && change.isOfBoth()))
                .findFirst()
                .orElse(Change.Group.TOTAL);
        return rss.map(change -> change.peakDifference() == 0
                        ? change.difference()
                        : Math.max(change.difference(), change.peakDifference()))
                .orElseGet(() -> changes.stream()
                        .filter(change -> change.group() == summed)
                        .mapToLong(Change::difference)
                        .sum());
    }
}
