package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.Setting;
import dev.tidemark.internal.diagnosis.rules.Identified;
import dev.tidemark.internal.diagnosis.rules.Judgement;
import dev.tidemark.internal.diagnosis.rules.Observation;
import dev.tidemark.internal.diagnosis.rules.Pile;
import dev.tidemark.internal.diagnosis.rules.SpikeRule;
import dev.tidemark.internal.diagnosis.rules.Takers;
import dev.tidemark.internal.diagnosis.rules.Trend;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.AccountPeak;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.tracker.Frame;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Makes a finding of a judgement. */
public final class FindingWording {
    private final Evidence evidence;
    private final Setting setting;
    private final Subjects subjects;
    private final Summaries summaries;

    public FindingWording(Evidence evidence, Setting setting) {
        this.evidence = evidence;
        this.setting = setting;
        this.subjects = new Subjects(evidence);
        this.summaries = new Summaries(evidence, subjects);
    }

    public Finding of(Judgement judgement) {
        Identified account = judgement.account();
        List<String> details = new ArrayList<>(AccountDetails.of(evidence, subjects, judgement));
        Pile pile = judgement.pile();
        if (pile != null) {
            details.addAll(HolderSentences.details(pile));
            HolderSentences.doubt(evidence.program().holders()).ifPresent(details::add);
        }
        details.addAll(CourseDetails.of(evidence, judgement));
        List<Judgement> parts = judgement.parts();
        if (parts.size() > 1) {
            details.add("Its parts are "
                    + Sentences.list(parts.stream().map(this::part).toList()) + ".");
        }
        for (Judgement other :
                judgement.along().stream().filter(each -> !parts.contains(each)).toList()) {
            boolean older = other.account().type() == Account.Type.BLOCKS
                    && !account.library().isEmpty();
            details.add((older ? "Counting what came before the tracker: " : "With it: ") + summaries.of(other));
        }
        AccountPeak peak = judgement.peak();
        if (peak != null && account.type() != Account.Type.STACK && isHighestRss(peak)) {
            evidence.recordedAtPeak().stream()
                    .filter(finding -> finding.verdict() == Verdict.SUSPECT)
                    .limit(1)
                    .forEach(finding -> details.add("At the peak: " + finding.summary()));
        }
        boolean rose = judgement.explainsGrowth()
                && judgement.trend().shape() != Trend.Shape.FLAT
                && peak == null
                && judgement.verdict() != Verdict.RETAINED;
        Duration since = rose && evidence.events().timed()
                ? Duration.ofMillis(Math.max(
                        0,
                        judgement.trend().since() - evidence.events().watched().from()))
                : null;
        boolean telling = account.nature() != Nature.JVM && account.children().size() <= 1;
        List<Frame> own = account.account().marks().frames();
        List<Frame> frames = judgement
                .taker()
                .map(Takers.Line::frames)
                .orElse(Catalogue.growsNettysPool(own) || CompilerWording.applies(judgement) ? List.of() : own);
        Holder holder = pile != null
                ? pile.holder()
                : judgement
                        .taker()
                        .filter(line -> !line.isDropped())
                        .map(Takers.Line::holder)
                        .orElse(null);
        return new Finding(
                judgement.rule(),
                judgement.verdict(),
                judgement.path(),
                subjects.subject(judgement),
                judgement.total(),
                since,
                summaries.of(judgement),
                details,
                Advice.of(evidence, setting, judgement),
                frames,
                judgement.taker().map(Takers.Line::line).orElse(telling && !frames.isEmpty() ? account.line() : null),
                holder == null ? List.of() : holder.path(),
                peak == null || peak.millis() == null || !evidence.events().timed()
                        ? null
                        : Duration.ofMillis(
                                peak.millis() - evidence.events().watched().from()));
    }

    private String part(Judgement part) {
        Identified account = part.account();
        return Sizes.of(part.bytes()) + " in "
                + (account.type() == Account.Type.BLOCKS
                        ? subjects.blocks(account)
                        : account.library()
                                + (account.line() == null
                                        ? ""
                                        : " from " + account.line().text()));
    }

    private boolean isHighestRss(AccountPeak peak) {
        Long millis = peak.millis();
        Series rss = evidence.rss().bytes();
        return millis != null
                && rss.points().stream()
                        .max(Comparator.comparingLong(Series.Reading::value))
                        .filter(highest -> Math.abs(highest.millis() - millis) <= SpikeRule.TOGETHER_MILLIS)
                        .isPresent();
    }

    /** {@code libfoo.so rose by 3.0 MiB}. */
    public String rising(Observation seen) {
        Entry entry = seen.account().entry();
        return (entry == null
                        ? seen.account().name()
                        : entry.subject().orElse(seen.account().library())) + " rose by "
                + Sizes.of(seen.bytes().growth());
    }
}
