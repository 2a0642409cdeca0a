package dev.tidemark.internal.diagnosis.wording;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.rules.Identified;
import dev.tidemark.internal.diagnosis.rules.Judgement;
import dev.tidemark.internal.diagnosis.rules.Thresholds;
import dev.tidemark.internal.diagnosis.rules.Trend;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Limits;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.runtime.Vm;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The sentences of a finding that say how its memory moved, whether it could be garbage, and which limit it nears. */
final class CourseDetails {
    private final Evidence evidence;
    private final Judgement judgement;
    private final Identified account;
    private final List<String> lines = new ArrayList<>();

    private CourseDetails(Evidence evidence, Judgement judgement) {
        this.evidence = evidence;
        this.judgement = judgement;
        this.account = judgement.account();
    }

    static List<String> of(Evidence evidence, Judgement judgement) {
        CourseDetails details = new CourseDetails(evidence, judgement);
        details.howItMoved();
        details.collections();
        details.limits();
        return details.lines;
    }

    private void add(boolean applies, String line) {
        if (applies) {
            lines.add(line);
        }
    }

    private void howItMoved() {
        Events events = evidence.events();
        Trend trend = judgement.trend();
        Series bytes = evidence.watched(account.account().bytes());
        if (judgement.isGrowth()) {
            add(
                    trend.shape() == Trend.Shape.HIGHER
                            && judgement.verdict() != Verdict.CACHE
                            && !judgement.isUnused()
                            && !events.continuous(),
                    "So few readings cannot tell a leak from a process that is still warming up. "
                            + (evidence.program().pid() == null
                                    ? "Six or more can."
                                    : Sentences.command("leaks", "", evidence) + " can."));
            add(
                    events.timed()
                            && !bytes.isEmpty()
                            && trend.since() - bytes.start() > events.watched().millis() / 10,
                    "It began to grow " + Sentences.when(trend.since(), events) + ".");
            add(
                    trend.shape() == Trend.Shape.GROWING
                            && events.watched().to() - trend.lastRise()
                                    >= Math.max(1_000, trend.span().toMillis() / 8)
                            && events.timed(),
                    "It last rose "
                            + Sizes.span(Duration.ofMillis(events.watched().to() - trend.lastRise()))
                            + " before the end. After growth like this, that is more likely a pause than an end.");
            add(
                    trend.shape() == Trend.Shape.FILLING,
                    "It takes memory in large steps, and RSS kept rising as those were filled.");
        } else if (judgement.fact() == Judgement.Fact.LARGE && bytes.size() > 1 && events.timed()) {
            lines.add(
                    events.watched().millis() < Thresholds.SHORTEST_WATCH_MILLIS && events.continuous()
                            ? "The watch was too short to show whether it grows."
                            : "It was " + Sizes.of(bytes.first()) + " "
                                    + Sizes.span(Duration.ofMillis(bytes.end() - bytes.start()))
                                    + " before"
                                    + (bytes.last() > bytes.first() / 2 * 3
                                            ? ". A longer watch shows whether that goes on."
                                            : ", and has shown no steady growth."));
        }
        add(
                judgement.isGrowth() && account.nature() == Nature.CAPPED_CACHE && !judgement.isUnused(),
                "Tidemark cannot read its capacity. If it is larger than what you set, this is a leak.");
        add(
                judgement.fact() == Judgement.Fact.LEVELLED_OFF
                        && judgement.verdict() == Verdict.CACHE
                        && !account.nature().keptOnPurpose(),
                "A leak looks the same once the work that feeds it has stopped.");
        add(
                account.type() == Account.Type.NAMED_CATEGORY && judgement.verdict() == Verdict.SPIKE,
                "If it has both blocks and address space, this adds their peaks, and is an upper bound.");
        boolean allocated = judgement.isAllocated()
                && judgement.verdict() != Verdict.AWAITING_GC
                && judgement.verdict() != Verdict.SPIKE;
        long resident = Forecast.resident(evidence, judgement);
        if (allocated && bytes.last() > evidence.size() && evidence.size() > 0) {
            lines.add(
                    "This counts what is allocated, which is more than RSS. Much of it was never written, or is in swap.");
        } else {
            add(
                    allocated
                            && evidence.size() > 0
                            && judgement.fact() == Judgement.Fact.GREW
                            && resident < judgement.total() / 3 * 2,
                    "This counts what is allocated. About " + Sizes.of(resident) + " of it became resident.");
        }
    }

    private void collections() {
        Events events = evidence.events();
        boolean urgent = judgement.verdict() == Verdict.LEAK || judgement.verdict() == Verdict.SUSPECT;
        if (!urgent
                || judgement.taker().filter(line -> line.entry() != null).isPresent()
                || !Advice.mayBeGarbage(judgement)) {
            return;
        }
        Series collections = evidence.watched(evidence.meter(Meter.COLLECTIONS));
        if (events.lastForced().isPresent() && !events.refused()) {
            lines.add("It outlived a full collection.");
            add(
                    judgement.fact() == Judgement.Fact.GREW
                            && account.type() == Account.Type.STACK
                            && judgement.bytes()
                                    < evidence.watched(account.account().bytes())
                                                    .growth()
                                            / 2,
                    "Most of what this line took was garbage, so this growth rests on our two collections alone. "
                            + "A batch that was fuller at the second one would look the same. A leak has the same rate in a longer watch.");
        } else if (judgement.pile() != null) {
            // Its holder shows that it is no garbage.
            return;
        } else if (events.refused()) {
            lines.add("The JVM refused to run a collection, so this may only be waiting for one.");
        } else if (judgement.isGrowth() && (events.continuous() || account.nature() == Nature.FREED_BY_CLEANER)) {
            lines.add((collections.size() < 2
                            ? "No full collection is known to have run"
                            : collections.growth() == 0
                                    ? "No collection ran in that time"
                                    : "Collections ran in that time, but perhaps no full one")
                    + ", so it may only be waiting for one.");
        } else {
            add(
                    account.entry() == null && evidence.program().has(Vm.Trait.EXPLICIT_GC_DISABLED),
                    "Under -XX:+DisableExplicitGC, dropped direct buffers wait for the next collection.");
        }
    }

    private void limits() {
        Limits limits = evidence.limits();
        Entry entry = account.entry();
        Series direct = evidence.watched(evidence.meter(Meter.DIRECT));
        boolean leak = judgement.isGrowth() && judgement.verdict() == Verdict.LEAK;
        if (leak) {
            Forecast.toLimit(evidence, judgement).ifPresent(lines::add);
        }
        if (entry != null
                && entry.allocatedByJvm()
                && limits.direct() != null
                && direct.last() >= Math.max(MIB, judgement.bytes() / 2)) {
            lines.add((evidence.events().lastForced().isPresent()
                            ? "Before our last collection, direct memory took "
                            : "Direct memory takes ")
                    + Sizes.of(direct.last()) + " of the " + Sizes.of(limits.direct())
                    + " that MaxDirectMemorySize allows.");
            // Not all that Unsafe allocates counts as direct memory, so that may have grown for another reason.
            boolean counts = entry.nature() != Nature.UNKNOWN || direct.growth() <= 2 * judgement.total();
            Forecast.until(
                            evidence,
                            limits.direct() - direct.last(),
                            leak && counts
                                    ? Math.min(
                                            direct.growth(),
                                            Sizes.share(
                                                    judgement.total(),
                                                    evidence.events().watched().millis(),
                                                    Math.max(
                                                            1,
                                                            judgement
                                                                    .trend()
                                                                    .span()
                                                                    .toMillis())))
                                    : 0)
                    .ifPresent(left -> lines.add("It will reach MaxDirectMemorySize in " + Sizes.span(left)
                            + ". Unless a collection then frees some, allocating throws OutOfMemoryError."));
        }
        Account.Type counted = judgement.seen().account().type();
        if (counted == Account.Type.MAPPED_FILES || counted == Account.Type.LIBRARY_COPIES) {
            against(Meter.MAPPINGS, limits.mappings(), "mappings that vm.max_map_count", "every mmap fails");
        } else if (counted == Account.Type.DESCRIPTORS) {
            against(
                    Meter.DESCRIPTORS,
                    limits.descriptors(),
                    "descriptors that ulimit -n",
                    "every open and accept fails");
        }
    }

    private void against(Meter meter, @Nullable Long most, String limit, String consequence) {
        Series count = evidence.watched(evidence.meter(meter));
        if (most != null && !count.isEmpty()) {
            lines.add("The process has " + Sizes.count(count.last()) + " of the " + Sizes.count(most) + " " + limit
                    + " allows. "
                    + Forecast.until(evidence, most - count.last(), judgement.isGrowth() ? count.growth() : 0)
                            .map(left -> "At this rate, " + consequence + " in " + Sizes.span(left) + ".")
                            .orElse("Past that, " + consequence + "."));
        }
    }
}
