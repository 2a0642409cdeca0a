package dev.tidemark.internal.diagnosis.wording;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.BlockGroup;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.rules.Identified;
import dev.tidemark.internal.diagnosis.rules.Judgement;
import dev.tidemark.internal.diagnosis.rules.Pile;
import dev.tidemark.internal.diagnosis.rules.SizeRule;
import dev.tidemark.internal.diagnosis.rules.Takers;
import dev.tidemark.internal.diagnosis.rules.Trend;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.AccountPeak;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import java.util.Objects;

/** The one sentence that a finding leads with. */
record Summaries(Evidence evidence, Subjects subjects) {
    static final String POOL_KEEPS = " A pool keeps its memory, so a plateau is no leak; growth is.";
    static final String BUILDS_UP = " This is not a leak, but it builds up again.";

    String of(Judgement judgement) {
        String taker = TakerWording.summary(judgement);
        return withHolder(judgement)
                + taker
                + (CompilerWording.applies(judgement) ? new CompilerWording(evidence, judgement).summary() : "");
    }

    private String withHolder(Judgement judgement) {
        Pile pile = judgement.pile();
        if (pile == null || judgement.taker().filter(Takers.Line::isDropped).isPresent()) {
            return withoutHolder(judgement);
        } else if (pile.isHeld()) {
            // The holder was matched with the leading part, and need not have the others.
            boolean partly = judgement.parts().size() > 1
                    && pile.holder().malloc() + pile.holder().mapped() < judgement.total() / 3 * 2;
            return withoutHolder(judgement)
                    + (areCounted(judgement)
                            ? " They are kept by "
                            : partly ? " Part of it is held by " : " It is held by ")
                    + HolderSentences.name(pile) + ".";
        }
        // What a course suggests, such as a cache that has filled, is wrong of memory that nothing uses.
        String seen = judgement.isGrowth()
                        || judgement.fact() == Judgement.Fact.LARGE
                        || judgement.fact() == Judgement.Fact.MANY
                ? withoutHolder(judgement)
                : "About " + Sizes.of(judgement.total()) + " is in " + subjects.title(judgement) + ".";
        return seen
                + (pile.isOrphaned()
                        ? " It is lost: nothing points to it, so nothing can free it."
                        : pile.mayOutliveItsObjects()
                                ? HoldingWording.UNWATCHED
                                : (areCounted(judgement) ? " Most of them only wait" : " Most of it only waits")
                                        + " for a collection." + BUILDS_UP);
    }

    private static boolean areCounted(Judgement judgement) {
        return judgement.counted().isCounted();
    }

    private String withoutHolder(Judgement judgement) {
        String title = subjects.title(judgement);
        String size = Sizes.of(judgement.total());
        String rise = Sizes.of(judgement.parts().stream()
                .mapToLong(part -> part.trend().growth())
                .sum());
        String rose = "Memory in " + title + " rose by about " + rise;
        return switch (judgement.fact()) {
            case GREW -> grew(judgement, title);
            case MULTIPLIED -> multiplied(judgement);
            case STILL_RISING ->
                rose + " and may still be rising."
                        + (judgement.verdict() == Verdict.CACHE ? "" : " That is too little to go on.");
            case ROSE_ONCE ->
                "Memory in " + title + " rose once, by about "
                        + rise
                        + ", and stayed there. That is no leak unless it happens again.";
            case LEVELLED_OFF ->
                rose + ", to " + size + ", and levelled off"
                        + (judgement.verdict() == Verdict.CACHE
                                ? ", as a pool or a cache does."
                                : ", but none of it has been freed.");
            case TURNS_OVER ->
                (evidence.program().tracker() == ProcessFacts.Tracker.LATE ? "At least " : "About ") + size
                        + " is in " + title
                        + ". Its new blocks only take the place of older ones, as in a cache that is full.";
            case COMES_AND_GOES -> "Up to " + size + " in " + title + " comes and goes: it was taken, and freed again.";
            case LARGE, MANY -> large(judgement, title);
            case FALLS_WITH_COLLECTIONS ->
                "Up to " + size + " in " + title + " waits for a collection: it fell when the JVM collected."
                        + BUILDS_UP;
            case COLLECTED ->
                judgement.counted().isCounted()
                        ? Subjects.counted(
                                        judgement.counted(),
                                        evidence.watched(judgement
                                                        .counted()
                                                        .account()
                                                        .count())
                                                .growth(),
                                        "more ")
                                + " built up, and a collection freed them." + BUILDS_UP
                        : "About " + size + " in " + title + " was only waiting for a collection, which freed it."
                                + BUILDS_UP;
            case COLLECTED_OLDER ->
                size + " of " + title + " from before the watch was only waiting for a collection, which freed it."
                        + BUILDS_UP;
            case SAWTOOTH ->
                judgement.seen().account().isCounted()
                        ? "The threads of " + title
                                + " most likely wait for a collection: they fall in number, and build up again."
                        : "Up to " + size + " in " + title
                                + " most likely waits for a collection: it falls, and builds up again.";
            case DEAD_STRINGS ->
                "The JVM's table of interned strings grew by " + size + during(judgement.trend())
                        + ". Most of those strings are garbage, and their entries only wait for a collection."
                        + BUILDS_UP;
            case PEAKED -> peaked(judgement, title + category(judgement));
            case LEFT_BY_COMPILER -> "The JIT compiler once took about " + size + ", and glibc has kept it since.";
            case COMPILING ->
                Sizes.of(evidence.now(judgement.account().account().bytes())) + " is in " + title + " for now.";
            case ROSE_BEFORE_DEATH ->
                Sentences.start(title) + " rose by " + size + ", to "
                        + Sizes.of(Objects.requireNonNull(judgement.peak()).bytes())
                        + ", just before the process ended "
                        + Sentences.when(evidence.events().watched().to(), evidence.events()) + ".";
            case FREED_BUT_KEPT -> new RetainedWording(evidence, judgement.total()).summary();
            case UNOWNED_IN_ARENAS ->
                "About " + size
                        + " in malloc's heaps has no owner, so it is most likely freed but kept. That is not a leak.";
            case WHOLE_STACKS_RESIDENT ->
                Sentences.share(judgement.total(), evidence)
                        + " is thread stacks, most likely because transparent huge pages make each one resident in full.";
            case HUGE_PAGES_FILLED_IN ->
                "RSS grew by " + size
                        + " as the kernel filled in transparent huge pages around memory that was there before. This is not a leak.";
        };
    }

    private String grew(Judgement judgement, String title) {
        Trend trend = judgement.trend();
        String size = Sizes.of(judgement.total());
        if (trend.shape() == Trend.Shape.HIGHER) {
            return Sentences.start(title) + (title.contains(", ") ? "," : "") + " grew by " + size + during(trend)
                    + ", to "
                    + Sizes.of(judgement.parts().stream()
                            .mapToLong(part ->
                                    evidence.now(part.seen().account().account().bytes()))
                            .sum())
                    + ".";
        }
        return "Steady growth in " + title + ": about " + size + during(trend)
                + (evidence.events().timed() ? ", or " + Sizes.rate(judgement.total(), trend.span()) : "")
                + stalled(trend);
    }

    private String multiplied(Judgement judgement) {
        Trend trend = judgement.trend();
        Identified counted = judgement.counted();
        return (trend.shape() == Trend.Shape.HIGHER ? "Growth" : "Steady growth")
                + (judgement.account().entry() != null
                                && judgement.account().entry().subject().isPresent()
                        ? " in " + subjects.title(judgement)
                        : "")
                + ": " + Subjects.counted(counted, trend.growth(), "more ") + during(trend)
                + (judgement.total() >= MIB / 10 ? ", taking " + Sizes.of(judgement.total()) : "") + stalled(trend);
    }

    private String during(Trend trend) {
        return evidence.events().timed()
                ? " in " + Sizes.span(trend.span())
                : " over " + (trend.span().toSeconds() + 1) + " readings";
    }

    private static String stalled(Trend trend) {
        return trend.shape() == Trend.Shape.STALLED ? ", until the process stalled at its limit." : ".";
    }

    private String large(Judgement judgement, String title) {
        Identified account = judgement.fact() == Judgement.Fact.MANY ? judgement.counted() : judgement.account();
        String share = Sentences.share(judgement.total(), evidence);
        long number = evidence.now(account.account().count());
        return switch (account.type()) {
            case BLOCKS ->
                blocks(
                        judgement,
                        (evidence.program().malloc().basis() == Basis.ESTIMATED ? "An estimated " : "") + share);
            case THREADS ->
                number == 0
                        ? share + " is thread stacks."
                        : judgement.total() == 0
                                ? "There are " + Subjects.counted(account, number, "") + "."
                                : Subjects.counted(account, number, "") + " have " + share + " in their stacks.";
            case MAPPED_FILES ->
                account.account().marks().deleted()
                        ? Subjects.counted(account, number, "") + " hold " + Sizes.of(judgement.total()) + "."
                        : share + " is shared memory, in " + Sizes.count(Math.max(1, number), "mapping") + " of "
                                + account.name() + ".";
            case PROCESSES ->
                Subjects.counted(account, number, "") + " have " + Sizes.of(judgement.total())
                        + ", beside the JVM's RSS.";
            case LIBRARY_COPIES -> Subjects.counted(account, number, "") + " are loaded, and take " + share + ".";
            case JVM_PART, LINKED_ALLOCATOR -> share + " is in " + title + ".";
            case METASPACE ->
                share + " of metaspace"
                        + SizeRule.tooManyLoaders(evidence)
                                .map(loaders -> ", with " + Sizes.count(loaders.count()) + " class loaders of type "
                                        + loaders.type())
                                .orElse(", which is more than an application's own classes usually take")
                        + ".";
            case MALLOC ->
                evidence.resident(Kind.MALLOC) >= judgement.total() / 2
                        ? share + " is in malloc's heaps, in use or freed."
                        : share + " of malloc is in use"
                                + (account.account().children().isEmpty() ? "." : ", in blocks of many sizes.");
            case UNATTRIBUTED -> share + " is in anonymous mappings of unknown owner.";
            case JVM_CATEGORY, NAMED_CATEGORY ->
                Sizes.of(evidence.now(account.account().bytes())) + " is in " + title + ".";
            default -> "About " + Sizes.of(judgement.total()) + " is held by " + title + ".";
        };
    }

    private String blocks(Judgement judgement, String share) {
        Identified account = judgement.account();
        BlockGroup group = Objects.requireNonNull(account.blocks());
        String subject = subjects.subject(judgement);
        if (group.certain()) {
            return share + " in " + Sizes.count(group.objects()) + " " + subject + ".";

        } else if (account.entry() == null || account.entry().subject().isEmpty()) {
            return share + " in " + subjects.blocks(account) + ".";
        }
        return share + " is most likely in " + subject + "." + (account.nature() == Nature.POOL ? POOL_KEEPS : "");
    }

    private static String category(Judgement judgement) {
        return judgement.above().stream()
                .filter(account -> account.type() == Account.Type.JVM_CATEGORY
                        && judgement.account().type() != Account.Type.JVM_PART)
                .map(account -> ", in the JVM's category " + account.name() + ",")
                .findFirst()
                .orElse("");
    }

    private String peaked(Judgement judgement, String title) {
        AccountPeak peak = Objects.requireNonNull(judgement.peak());
        Long millis = peak.millis();
        return Sentences.start(title) + " peaked at " + Sizes.of(peak.bytes())
                + (peak.count() == null ? "" : " in " + Sizes.count(peak.count(), "block"))
                + (millis != null
                        ? " " + Sentences.when(millis, evidence.events())
                        : evidence.events().continuous() ? " before its first reading" : "")
                + ", and fell to "
                + Sizes.of(
                        millis == null
                                ? peak.bytes() - judgement.total()
                                : judgement.seen().account().account().bytes().lowestAfter(millis))
                + ".";
    }
}
