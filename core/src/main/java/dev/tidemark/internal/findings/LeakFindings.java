package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.tracker.Owner;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;

/** The verdicts of a watch. */
public final class LeakFindings {
    /** The least growth that counts, where an owner's exact counter shows it. */
    public static final long LEAST_GROWTH = MIB;

    private LeakFindings() {}

    /** Most urgent first, with what the last look adds: a tight limit, or what was large before the watch began. */
    public static List<Finding> of(Watch watch) {
        Map<Kind, List<Finding>> byRow = new EnumMap<>(CountFindings.byRow(watch));
        byRow.put(Kind.UNATTRIBUTED, UnhookedFindings.growth(watch).stream().toList());
        byRow.values().removeIf(List::isEmpty);
        List<Finding> findings = new ArrayList<>(CountFindings.ofDescriptors(watch));
        byRow.values().forEach(findings::addAll);
        findings.addAll(UnhookedFindings.collected(watch));
        // New threads and classes take malloc from the JVM too.
        findings.addAll(
                OwnerFindings.of(watch, byRow.containsKey(Kind.THREAD_STACKS) || byRow.containsKey(Kind.METASPACE)));

        Set<Kind> settled = new HashSet<>(byRow.keySet());
        if (HolderFindings.seesMost(watch.latest())) {
            settled.add(Kind.MALLOC_IN_USE);
        }
        return folded(
                watch.last() == null
                        ? Findings.sorted(findings)
                        : Findings.of(watch.latest(), null, findings, settled));
    }

    /** What is known of a culprit's older memory, which has no stack, goes with the finding that has one. */
    private static List<Finding> folded(List<Finding> findings) {
        List<Finding> kept = new ArrayList<>(findings);
        kept.removeIf(finding -> finding.verdict() == Verdict.SPIKE);
        for (Finding older : List.copyOf(kept)) {
            Optional<Finding> named = kept.stream()
                    .filter(finding -> !finding.frames().isEmpty()
                            && finding.subject().equals(older.subject())
                            && finding.verdict().compareTo(older.verdict()) <= 0)
                    .findFirst();
            if (older.frames().isEmpty() && older.verdict() != Verdict.LEAK && named.isPresent()) {
                kept.set(
                        kept.indexOf(named.get()),
                        named.get().withEvidence("Counting what came before the tracker: " + older.summary()));
                kept.remove(older);
            }
        }
        return List.copyOf(kept);
    }

    /** Too short a watch shows nothing either way. */
    public static boolean tooShort(Watch watch) {
        return watch.samples().size() < 6 || watch.span().toMillis() < 1_000;
    }

    /** What was still rising at the end, but too unevenly or too late for a verdict. */
    public static List<String> unclear(Watch watch) {
        List<String> unclear = new ArrayList<>();
        BiConsumer<String, Rise> consider = (name, rise) -> {
            if (rise.shape(2 * LEAST_GROWTH) == Curve.Shape.UNCLEAR) {
                unclear.add(name + " rose by " + Sizes.of(rise.bytes()));
            }
        };
        for (String owner : new TreeSet<>(watch.end().owners().keySet())) {
            if (!owner.equals(Owner.JVM)) {
                consider.accept(owner, Rise.of(watch, owner, sample -> sample.nativeBytes(owner)));
            }
        }
        consider.accept(
                "direct memory",
                Rise.of(
                        watch,
                        Owner.JVM,
                        sample -> sample.holders().entrySet().stream()
                                .filter(held -> held.getKey().owner().equals(Owner.JVM)
                                        && held.getKey().use() != Use.JVM
                                        && held.getKey().use() != Use.NIO_CACHE)
                                .mapToLong(Map.Entry::getValue)
                                .sum()));
        return unclear;
    }
}
