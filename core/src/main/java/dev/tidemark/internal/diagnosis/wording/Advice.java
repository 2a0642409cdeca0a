package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.RuntimeEntries;
import dev.tidemark.internal.diagnosis.catalogue.Setting;
import dev.tidemark.internal.diagnosis.rules.Identified;
import dev.tidemark.internal.diagnosis.rules.Judgement;
import dev.tidemark.internal.diagnosis.rules.Pile;
import dev.tidemark.internal.diagnosis.rules.SizeRule;
import dev.tidemark.internal.diagnosis.rules.Takers;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.evidence.Rule;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.tracker.Owner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** What to do about a finding: the catalogue's remedy if it has one, and then the command that would tell more. */
final class Advice {
    private final Evidence evidence;
    private final ProcessFacts program;
    private final Setting setting;
    private final Judgement judgement;
    private final Identified account;
    private final List<String> lines = new ArrayList<>();

    private Advice(Evidence evidence, Setting setting, Judgement judgement) {
        this.evidence = evidence;
        this.program = evidence.program();
        this.setting = setting;
        this.judgement = judgement;
        this.account = judgement.account();
    }

    static List<String> of(Evidence evidence, Setting setting, Judgement judgement) {
        Advice advice = new Advice(evidence, setting, judgement);
        if (judgement.rule() == Rule.HUGE_PAGES) {
            advice.hugePages();
        } else if (judgement.verdict() == Verdict.RETAINED) {
            advice.lines.addAll(new RetainedWording(evidence, judgement.bytes()).advice());
        } else if (judgement.taker().filter(Takers.Line::isDropped).isPresent()) {
            advice.lines.addAll(TakerWording.remedy(Objects.requireNonNull(judgement.entry()), setting));
        } else if (judgement.verdict() == Verdict.SPIKE) {
            advice.spike();
        } else {
            advice.remedy();
            advice.whoHoldsIt();
            advice.whetherItGrows();
        }
        return advice.lines;
    }

    /** Whether a collection could free it, as far as is known. */
    static boolean mayBeGarbage(Judgement judgement) {
        Identified account = judgement.account();
        return switch (account.type()) {
            case BLOCKS, MALLOC -> account.nature() != Nature.JVM;
            case STACK, LIBRARY, METASPACE, MAPPED_FILES, DESCRIPTORS ->
                account.nature().mayAwaitCollection();
            default -> account.nature() == Nature.FREED_BY_CLEANER;
        };
    }

    private void add(boolean applies, String line) {
        if (applies) {
            lines.add(line);
        }
    }

    private String command(String name, String options) {
        return Sentences.command(name, options, evidence);
    }

    private void remedy() {
        Entry entry = judgement.entry();
        boolean byName = false;
        if (account.type() == Account.Type.THREADS
                && (judgement.fact() == Judgement.Fact.LARGE || judgement.fact() == Judgement.Fact.GREW)) {
            entry = RuntimeEntries.DEEP_STACKS;
        } else if (account.type() == Account.Type.PROCESSES && judgement.fact() == Judgement.Fact.GREW) {
            entry = RuntimeEntries.GROWING_CHILD;
        } else if (judgement.fact() == Judgement.Fact.COLLECTED_OLDER
                && account.name().equals(Owner.JVM)) {
            entry = Catalogue.ofClass("java.nio.DirectByteBuffer").orElseThrow();
        } else if (entry == null
                && program.tracked()
                && judgement.isGrowth()
                && (account.type() == Account.Type.BLOCKS || account.type() == Account.Type.MALLOC)) {
            entry = Catalogue.pastTheHooks(setting).orElse(null);
            byName = entry == null && program.tracker() == ProcessFacts.Tracker.LATE;
        }
        Pile pile = judgement.pile();
        if (pile != null) {
            lines.addAll(HolderSentences.remedy(pile, entry, judgement.verdict(), setting));
        } else if (entry != null) {
            lines.addAll(entry.advice(judgement.verdict(), setting));
        }
        add(
                pile == null && entry == null && judgement.verdict() == Verdict.AWAITING_GC,
                "Fix: close or reuse the objects that hold it, instead of leaving them to the collector.");
        add(
                byName,
                "Code: if FFM or JNA calls malloc by name, the tracker sees the line only if it is there from the start: tidemark jvm-options");
    }

    private void whoHoldsIt() {
        add(
                judgement.takers() == null
                        && !(evidence.events().continuous() && program.pid() != null)
                        && (judgement.verdict() == Verdict.LEAK || judgement.verdict() == Verdict.SUSPECT)
                        && (account.type() == Account.Type.PROCESSES
                                || account.type() == Account.Type.MAPPED_FILES
                                || Catalogue.growsNettysPool(
                                        account.account().marks().frames())),
                "Code: " + (program.pid() == null ? "on the running process, " : "if it still grows, ")
                        + command("leaks", "") + " names the line");
        boolean unowned = account.library().isEmpty()
                && switch (account.type()) {
                    case BLOCKS, MALLOC, UNATTRIBUTED, JVM_CATEGORY, BEYOND_JVM -> true;
                    default -> false;
                };
        if (program.pid() == null) {
            add(
                    unowned || (account.type() == Account.Type.THREADS && !Subjects.isPattern(account)),
                    "Who: 'tidemark memory PID' on the running process can tell more");
            add(
                    unowned && !program.tracked(),
                    "Code: 'tidemark leaks PID' on the running process names the line that allocates it");
            return;
        }
        boolean glibc = program.malloc().glibc();
        boolean urgent = judgement.verdict() == Verdict.LEAK || judgement.verdict() == Verdict.SUSPECT;
        add(
                account.name().equals(Row.Child.DEEP_STACKS),
                "Who: with access to its memory, Tidemark names these threads");
        add(
                unowned && (glibc || program.malloc().isReplacement()) && !program.readMemory(),
                "Who: with access to its memory, Tidemark shows malloc's block sizes, and how much is only freed and kept");
        add(
                account.type() == Account.Type.UNATTRIBUTED
                        && !glibc
                        && program.readMemory()
                        && !SizeRule.mallocWalked(evidence),
                "Who: see " + program.malloc().allocator()
                        + "'s own statistics, or run one instance on glibc's allocator and look at that");
        add(
                account.type() == Account.Type.MALLOC
                        && evidence.resident(Kind.MALLOC) >= judgement.bytes() / 2
                        && RetainedWording.canBeTrimmed(program),
                "Now: " + command("memory", "--trim") + " returns what is only freed and kept");
        boolean sized = account.type() == Account.Type.BLOCKS
                || (account.type() == Account.Type.MALLOC
                        && !account.account().children().isEmpty());
        if (judgement.needsAHolder()) {
            HolderSentences.betterWalk(evidence).ifPresent(lines::add);
        }
        add(
                sized && urgent && program.holders() == null,
                "Who: " + command("holders", "") + " shows who holds it, and whether it only waits for a collection");
        add(
                unowned && urgent && program.attach() && !program.tracked(),
                "Code: if it still grows, " + command("leaks", "") + " names the line that allocates it");
    }

    private void whetherItGrows() {
        Events events = evidence.events();
        if (program.pid() == null) {
            add(
                    judgement.mayHideALeak(),
                    "Check: garbage can hide a leak. 'tidemark leaks PID --gc' on the running process tells them apart");
            add(
                    judgement.fact() == Judgement.Fact.LARGE && events.watched().millis() == 0,
                    "Check: one reading cannot tell a leak from a cache, so give a later one too");
        } else if (!events.continuous()) {
            boolean once = (judgement.fact() == Judgement.Fact.LARGE || judgement.fact() == Judgement.Fact.MANY)
                    && events.watched().millis() == 0;
            add(
                    once && !judgement.isUnused(),
                    "Check: "
                            + (account.library().isEmpty()
                                    ? command("memory", "--save a.json") + ", and later --since a.json,"
                                    : command("leaks", ""))
                            + " shows whether it grows");
        } else if (judgement.isGrowth()) {
            add(
                    judgement.verdict() == Verdict.LEAK
                            && judgement.pile() == null
                            && mayBeGarbage(judgement)
                            && events.forced().isEmpty()
                            && !events.refused(),
                    "Check: " + command("leaks", "--gc") + " (pauses the JVM) tells a leak from garbage");
        } else if (judgement.fact() == Judgement.Fact.STILL_RISING
                || (judgement.explainsGrowth()
                        && !judgement.isUnused()
                        && judgement.verdict() != Verdict.AWAITING_GC
                        && !account.nature().keptOnPurpose())) {
            lines.add("Check: "
                    + command(
                            "leaks",
                            "--for "
                                    + Math.max(
                                            2,
                                            4
                                                    * Duration.ofMillis(events.watched()
                                                                    .millis())
                                                            .toMinutes()) + "m"));
        }
    }

    private void hugePages() {
        add(
                judgement.fact() == Judgement.Fact.WHOLE_STACKS_RESIDENT,
                "Fix: a current update of JDK 17 or later avoids this. Or use -Xss1m, if that is enough, since a smaller stack has no room for a huge page.");
        lines.add("Host: write madvise to /sys/kernel/mm/transparent_hugepage/enabled, and restart the JVM.");
    }

    /** A remedy for a leak does nothing for memory that was given back. */
    private void spike() {
        if (CompilerWording.applies(judgement)) {
            add(
                    RetainedWording.canBeTrimmed(program)
                            && Stream.concat(Stream.of(judgement), judgement.along().stream())
                                    .anyMatch(each -> each.account().type() == Account.Type.RETAINED),
                    "Now: " + command("memory", "--trim") + " returns what malloc has kept");
            lines.addAll(new CompilerWording(evidence, judgement).advice());
        }
        lines.add("Limit: " + (lines.stream().anyMatch(line -> line.startsWith("Flag:")) ? "or else " : "")
                + "size it for the peak" + (account.type() == Account.Type.HEAP ? ", or lower -Xmx." : "."));
        if (judgement.fact() == Judgement.Fact.ROSE_BEFORE_DEATH || account.type() == Account.Type.JVM_CATEGORY) {
            remedy();
        }
        boolean unnamed = account.type() == Account.Type.RSS
                || account.type() == Account.Type.NATIVE
                || account.type() == Account.Type.LIBRARY;
        add(
                unnamed
                        && !(evidence.events().continuous()
                                && !evidence.recorded().isEmpty()
                                && program.tracked()),
                "Code: " + command("record", "--track -o app.jfr")
                        + " keeps the stacks that hold memory at the next peak");
    }
}
