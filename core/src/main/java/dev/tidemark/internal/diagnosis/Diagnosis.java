package dev.tidemark.internal.diagnosis;

import dev.tidemark.internal.diagnosis.catalogue.BlockGroup;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.Setting;
import dev.tidemark.internal.diagnosis.rules.Attribution;
import dev.tidemark.internal.diagnosis.rules.CallerAttribution;
import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.diagnosis.rules.Death;
import dev.tidemark.internal.diagnosis.rules.DeathRule;
import dev.tidemark.internal.diagnosis.rules.HeapAttribution;
import dev.tidemark.internal.diagnosis.rules.HeapRule;
import dev.tidemark.internal.diagnosis.rules.HolderAttribution;
import dev.tidemark.internal.diagnosis.rules.Holding;
import dev.tidemark.internal.diagnosis.rules.Identification;
import dev.tidemark.internal.diagnosis.rules.Identified;
import dev.tidemark.internal.diagnosis.rules.Judgement;
import dev.tidemark.internal.diagnosis.rules.LimitRule;
import dev.tidemark.internal.diagnosis.rules.LiveHeap;
import dev.tidemark.internal.diagnosis.rules.Shortage;
import dev.tidemark.internal.diagnosis.rules.SizeRule;
import dev.tidemark.internal.diagnosis.wording.ConclusionWording;
import dev.tidemark.internal.diagnosis.wording.FindingWording;
import dev.tidemark.internal.diagnosis.wording.Forecast;
import dev.tidemark.internal.diagnosis.wording.HeapWording;
import dev.tidemark.internal.diagnosis.wording.HoldingWording;
import dev.tidemark.internal.diagnosis.wording.ShortageWording;
import dev.tidemark.internal.diagnosis.wording.TakerWording;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holders;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Identifies the accounts, judges them along their tree, and words the result last. */
public final class Diagnosis {
    /** More than this would bury the ones that matter. */
    private static final int MAX_FINDINGS = 12;

    private Diagnosis() {}

    public static Report of(Evidence evidence) {
        Setting setting = Identification.setting(evidence);
        Identified root = Identification.of(evidence, setting);
        Attribution.Outcome outcome = Attribution.of(evidence, root);
        Holders holders = evidence.program().holders();
        List<Judgement> judgements = outcome.judgements();
        List<Holding> holdings = List.of();
        if (holders != null) {
            HolderAttribution.Joined joined = HolderAttribution.of(evidence, setting, holders, outcome);
            judgements = joined.judgements();
            holdings = joined.holdings();
        }
        CallerAttribution callers = CallerAttribution.of(evidence, judgements);
        judgements = callers.judgements();
        holdings = callers.beside(holdings);
        LiveHeap live = LiveHeap.of(evidence);
        HeapRule.Outcome course = HeapRule.of(evidence, live);
        HeapAttribution heap = HeapAttribution.of(evidence, course, judgements, holdings);
        List<Finding> made = ofHeapAndHolders(evidence, setting, live, heap);
        callers.dropped().forEach(line -> made.add(TakerWording.dropped(line, setting)));
        Death death = new DeathRule(evidence).judge().orElse(null);
        List<Shortage> shortages = LimitRule.of(
                        evidence,
                        live,
                        death,
                        !made.isEmpty()
                                || judgements.stream().anyMatch(judgement -> judgement.fact() != Judgement.Fact.PEAKED))
                .stream()
                .filter(shortage -> !shortage.isOfAFullHeap() || heap.leaks().isEmpty())
                .toList();
        Coverage coverage = Coverage.of(evidence, root, outcome, course);
        FindingWording wording = new FindingWording(evidence, setting);
        // A heap that filled up is the peak of the process.
        boolean filled = live.filled() != null || evidence.events().exhausted() == Exhaustion.HEAP;
        judgements.stream()
                .filter(judgement -> !filled
                        || judgement.verdict() != Verdict.SPIKE
                        || !EnumSet.of(Account.Type.RSS, Account.Type.HEAP)
                                .contains(judgement.account().type()))
                .map(wording::of)
                .forEach(made::add);
        shortages.stream()
                .map(new ShortageWording(
                        evidence,
                        setting,
                        judgements,
                        !heap.leaks().isEmpty()
                                || judgements.stream().anyMatch(judgement -> judgement.verdict() == Verdict.LEAK))::of)
                .forEach(made::add);
        List<Finding> findings = withRecorded(made, evidence).stream()
                .sorted(Comparator.comparing(Finding::verdict).thenComparingLong(finding -> -finding.bytes()))
                .limit(MAX_FINDINGS)
                .toList();
        List<String> unclear = outcome.unclear().stream().map(wording::rising).toList();
        ConclusionWording conclusion = new ConclusionWording(evidence, coverage);
        List<String> doubts = conclusion.doubts(
                outcome.tooShort() && !course.judged(), unclear, course.unconfirmed(), !findings.isEmpty());
        List<Judgement> leaks = judgements.stream()
                .filter(judgement -> judgement.verdict() == Verdict.LEAK && judgement.isGrowth())
                .toList();
        return new Report(
                findings,
                findings.isEmpty() && doubts.isEmpty() ? conclusion.allClear() : null,
                doubts,
                conclusion.scope(),
                coverage,
                unclear,
                outcome.tooShort(),
                Forecast.untilLimit(evidence, leaks).orElse(null),
                StackTotal.of(root),
                HeapSummary.of(evidence, live, heap.leaks()),
                Ownership.of(evidence),
                judgements.stream().anyMatch(Judgement::needsAHolder)
                        || !outcome.hiddenLeaks().isEmpty()
                        || (evidence.events().lastForced().isEmpty()
                                && judgements.stream().anyMatch(Judgement::mayHideALeak))
                        || !heap.growths().isEmpty()
                        || (!evidence.events().continuous() && SizeRule.usesMuchHeap(evidence)),
                death == null ? null : DeathSummary.of(evidence, death));
    }

    private static List<Finding> ofHeapAndHolders(
            Evidence evidence, Setting setting, LiveHeap live, HeapAttribution heap) {
        HeapWording wording = new HeapWording(evidence, setting, live);
        List<Finding> made =
                new ArrayList<>(heap.growths().stream().map(wording::of).toList());
        Holders holders = evidence.program().holders();
        if (holders != null) {
            heap.holdings().stream()
                    .map(new HoldingWording(evidence, setting, holders)::of)
                    .forEach(made::add);
        }
        if (live.garbage(evidence) > 0) {
            made.add(wording.garbage(live.garbage(evidence)));
        }
        if (evidence.censuses().size() == 1) {
            Holders census = evidence.censuses().get(0).holders();
            HeapRule.largeClass(census).ifPresent(type -> made.add(wording.largeClass(type, census)));
        }
        return made;
    }

    /**
     * A recording keeps what a look found with the process at hand, which can rest on more than the recording has. Such a
     * finding is shown as it is, unless one was made anew of the same account, of a part of it, or of the same subject. Threads are always judged anew.
     */
    private static List<Finding> withRecorded(List<Finding> made, Evidence evidence) {
        List<Finding> all = new ArrayList<>(made);
        for (Finding recorded : evidence.recorded()) {
            boolean ofThreads = evidence.rss()
                    .all()
                    .anyMatch(account -> account.type() == Account.Type.THREADS
                            && account.name().equals(recorded.subject()));
            if (!ofThreads
                    && made.stream()
                            .noneMatch(finding -> finding.subject().equals(recorded.subject())
                                    || overlap(finding.account(), recorded.account()))) {
                all.add(recorded);
            }
        }
        return all;
    }

    private static boolean overlap(String path, String other) {
        return !path.isEmpty()
                && !other.isEmpty()
                && (path.equals(other) || path.startsWith(other + Finding.PATH_SEPARATOR));
    }

    /** What the block sizes that give themselves away are, however little they hold. */
    public static Map<Long, String> knownSizes(Evidence evidence) {
        Map<Long, String> labels = new HashMap<>();
        for (BlockGroup group :
                Catalogue.ofBlocks(evidence.program().malloc().sizes(), Identification.setting(evidence))) {
            Optional.ofNullable(group.entry())
                    .filter(entry -> group.certain() || entry.nature() == Nature.JVM)
                    .flatMap(Entry::subject)
                    .ifPresent(subject -> group.sizes().forEach(blocks -> labels.put(blocks.size(), subject)));
        }
        return labels;
    }
}
