package dev.tidemark.internal.diagnosis.wording;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.BlockGroup;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.rules.Identified;
import dev.tidemark.internal.diagnosis.rules.Judgement;
import dev.tidemark.internal.diagnosis.rules.SizeRule;
import dev.tidemark.internal.diagnosis.rules.Takers;
import dev.tidemark.internal.diagnosis.rules.Thresholds;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.evidence.Rule;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.tracker.Caller;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The sentences of a finding that say what its memory is, and how that is known. */
final class AccountDetails {
    private static final int MOST_LISTED = 5;

    /** FFM reaches a C function through classes that it generates, whose names say nothing. */
    private static final Pattern DOWNCALL =
            Pattern.compile("java\\.lang\\.invoke\\.|jdk\\.internal\\.foreign\\.abi\\.");

    private final Evidence evidence;
    private final Subjects subjects;
    private final Judgement judgement;
    private final Identified account;
    private final List<String> lines = new ArrayList<>();

    private AccountDetails(Evidence evidence, Subjects subjects, Judgement judgement) {
        this.evidence = evidence;
        this.subjects = subjects;
        this.judgement = judgement;
        this.account = judgement.account();
    }

    static List<String> of(Evidence evidence, Subjects subjects, Judgement judgement) {
        AccountDetails details = new AccountDetails(evidence, subjects, judgement);
        details.whatItIs();
        return details.lines;
    }

    private void add(boolean applies, String line) {
        if (applies) {
            lines.add(line);
        }
    }

    private long now(Series series) {
        return evidence.now(series);
    }

    private void whatItIs() {
        if (judgement.rule() == Rule.HUGE_PAGES) {
            add(
                    judgement.fact() == Judgement.Fact.WHOLE_STACKS_RESIDENT,
                    "A stack of 2 MiB or more can get a whole huge page at its first touch, however little of it is used. -XX:+AlwaysPreTouchStacks looks the same.");
            return;
        }
        lines.addAll(TakerWording.details(judgement));
        if (judgement.takers() == null || judgement.takers().taken() != Caller.Taken.BUFFERS) {
            byType();
        }
        facts();
    }

    private void byType() {
        switch (account.type()) {
            case STACK -> stack();
            case LIBRARY -> library();
            case BLOCKS -> blocks();
            case MALLOC -> malloc();
            case UNATTRIBUTED -> unattributed();
            case RETAINED -> lines.addAll(new RetainedWording(evidence, judgement.bytes()).details());
            case RSS ->
                add(
                        evidence.program().tracked(),
                        "No library's counter shows it, so it was most likely the Java heap, or thread stacks.");
            case THREADS -> threads();
            case METASPACE -> classes();
            case BEYOND_JVM ->
                lines.add("That is " + (evidence.meter(Meter.JVM_COMMITTED).isEmpty() ? "the JVM's own, " : "")
                        + "a library's, or freed memory that malloc keeps.");
            default -> {}
        }
    }

    private void facts() {
        add(
                account.type() == Account.Type.BLOCKS
                        && judgement.verdict() == Verdict.SUSPECT
                        && judgement.pile() == null
                        && evidence.program().walkedInFull(),
                "The walk of the heap found no one holder that has most of it.");
        Entry entry = judgement.taker().map(Takers.Line::entry).orElse(account.entry());
        // What a cache or a pool does says nothing of one that was lost, or of what it has lent.
        if (entry != null
                && judgement.taker().filter(Takers.Line::isDropped).isEmpty()
                && (Objects.equals(entry, judgement.entry()) || !entry.nature().keptOnPurpose())) {
            lines.addAll(entry.facts(
                    now(account.account().count()), now(account.account().bytes())));
        }
    }

    private void stack() {
        List<Frame> java = account.account().marks().frames().stream()
                .filter(frame -> frame instanceof Frame.Java
                        && !DOWNCALL.matcher(frame.name()).lookingAt())
                .toList();
        Frame.Java line = account.line();
        int index = line == null ? -1 : java.indexOf(line);
        boolean byLibrary =
                !account.library().equals(Owner.JVM) && !account.library().equals(Owner.BY_NAME);
        if (account.nature() == Nature.JVM) {
            return;
        } else if (Catalogue.growsNettysPool(java)) {
            lines.add("Which line has the buffers is not known. The one that makes a pool grow is a matter of chance.");
            return;
        } else if (java.isEmpty()) {
            lines.add("Allocated by " + account.library()
                    + " with no Java frame on the stack, as on a thread of its own or during a collection.");
        } else if (account.children().size() > 1 && judgement.verdict() == Verdict.SPIKE) {
            lines.add("Which of its lines took it is not known.");
        } else if (account.children().size() > 1 && judgement.fact() == Judgement.Fact.COLLECTED_OLDER) {
            parts(account.children(), "Those blocks have no stack. The newer ones, which need not be garbage, are ");
        } else if (account.children().size() > 1) {
            parts(account.children(), "It comes from several lines: ");
        } else {
            lines.add("Allocated " + (byLibrary ? "by " + account.library() + " " : "") + "in " + name(java.get(0))
                    + (line == null || index <= 0
                            ? ""
                            : ", when " + line.text() + " calls " + (index == 1 ? "it" : name(java.get(index - 1))))
                    + ".");
        }
        add(
                account.nature() == Nature.POOL,
                "This is a pool: the stack shows who made it grow, not who holds the buffers.");
    }

    private static String name(Frame frame) {
        return frame.name().isEmpty() ? frame.text() : frame.name();
    }

    private void parts(List<Identified> parts, String lead) {
        ToLongFunction<Identified> size =
                part -> judgement.isGrowth() && part.account().bytes().size() > 1
                        ? part.account().bytes().growth()
                        : now(part.account().bytes());
        List<String> largest = parts.stream()
                .filter(part -> part.line() != null && size.applyAsLong(part) >= Math.max(1, judgement.bytes() / 10))
                .sorted(Comparator.comparingLong(size).reversed())
                .limit(MOST_LISTED)
                .map(part -> Sizes.of(size.applyAsLong(part)) + " from "
                        + Objects.requireNonNull(part.line()).text())
                .toList();
        add(!largest.isEmpty(), lead + Sentences.list(largest) + ".");
    }

    private void library() {
        if (judgement.fact() == Judgement.Fact.COLLECTED_OLDER) {
            lines.add("It was allocated before the tracker came, so its stack is unknown.");
        } else if (account.name().equals(Owner.JVM)) {
            lines.add(
                    "That is direct buffers, Unsafe and FFM as well as the JVM's own working memory. No stack of it was kept.");
        } else if (judgement.verdict() == Verdict.SPIKE || account.children().isEmpty()) {
            lines.add("No single stack is known to account for it.");
        } else {
            lines.add(
                    "The counter is exact, but no stack stands out: it is spread over many, or is a rare leak on a busy path, which a longer watch catches.");
            parts(
                    account.all()
                            .filter(part -> part.level() == Identified.Level.LINE)
                            .toList(),
                    "Its largest lines have ");
        }
    }

    private void blocks() {
        BlockGroup group = Objects.requireNonNull(account.blocks());

        boolean named = !subjects.subject(judgement).startsWith("blocks of ");
        add(
                named
                        || (judgement.fact() != Judgement.Fact.LARGE
                                && account.account().children().size() > 1),
                (group.certain() ? "Known by their sizes: " : "It is in ") + subjects.blocks(account) + ".");
        add(!group.reason().isEmpty(), group.reason());
        if (judgement.isGrowth()) {
            account.account().children().stream()
                    .filter(size -> evidence.watched(size.bytes()).growth() >= judgement.bytes() / 2)
                    .forEach(size -> lines.add("That is "
                            + Sizes.count(evidence.watched(size.count()).growth(), "more block") + " of "
                            + Sizes.count(Long.parseLong(size.name())) + " bytes."));
        }
        if (account.entry() == null && judgement.pile() == null) {
            add(
                    group.round(4 * KIB) && evidence.program().vm() != null,
                    "A round size, as direct buffers (ByteBuffer.allocateDirect) usually have.");
        }
        if (account.entry() == null) {
            foreignLibraries();
        }
    }

    private void foreignLibraries() {
        foreignLibraries(evidence).ifPresent(lines::add);
    }

    /** The libraries that neither the JDK nor the system brought are the likely callers of malloc. */
    static Optional<String> foreignLibraries(Evidence evidence) {
        List<String> names = evidence.libraries().stream()
                .filter(name -> name.contains(".so") && !Catalogue.isStandard(name))
                .limit(MOST_LISTED)
                .toList();
        return names.isEmpty() || evidence.program().jdk() == 0
                ? Optional.empty()
                : Optional.of("Native libraries loaded: " + String.join(", ", names) + ".");
    }

    private void malloc() {
        if (judgement.fact() == Judgement.Fact.UNOWNED_IN_ARENAS) {
            lines.add("Blocks that were allocated past the hooks would look the same.");
            return;
        }
        pastTheHooks();
        add(
                judgement.fact() == Judgement.Fact.LARGE
                        && evidence.program().tracker() != ProcessFacts.Tracker.AT_START,
                "The process's own needs would explain about " + Sizes.of(Thresholds.jvmOwnMalloc(evidence))
                        + " at most.");
        add(
                !evidence.meter(Meter.JVM_COMMITTED).isEmpty() && judgement.verdict() != Verdict.AWAITING_GC,
                "No category of NMT has much of it, so native libraries took it, not the JVM.");
        foreignLibraries();
    }

    private void pastTheHooks() {
        add(
                evidence.program().tracked()
                        && (judgement.isGrowth() || evidence.program().tracker() == ProcessFacts.Tracker.AT_START),
                "The tracker does not see raw system calls, nor a malloc that FFM or JNA looked up by name, unless it was there from the start."
                        + " Older blocks that are only now being written to look the same.");
    }

    private void unattributed() {
        Malloc malloc = evidence.program().malloc();
        Stream.ofNullable(evidence.ledger())
                .flatMap(ledger -> ledger.children(Kind.UNATTRIBUTED).stream())
                .limit(1)
                .forEach(largest ->
                        lines.add("The largest part is " + Sizes.of(largest.resident()) + ", " + largest.name() + "."));
        pastTheHooks();
        if (SizeRule.mallocWalked(evidence)) {
            lines.add(
                    "It is neither the JVM's nor malloc's: native code mapped it, or a library has an allocator of its own.");
        } else if (malloc.glibc()) {
            add(
                    evidence.program().tracker() != ProcessFacts.Tracker.AT_START,
                    "Large malloc blocks, such as direct buffers, look the same from outside.");
        } else {
            lines.add("The memory of " + malloc.allocator()
                    + ", in use or freed, is among it and cannot be told from other mappings.");
        }
        foreignLibraries();
    }

    private void threads() {
        long count = now(account.account().count());
        long bytes = now(account.account().bytes());
        add(
                count > 0 && bytes > 0,
                "There are " + Sizes.count(count, "thread") + " now, with " + Sizes.of(bytes / Math.max(1, count))
                        + " of resident stack each.");
        add(judgement.fact() == Judgement.Fact.MULTIPLIED, "A pool that is still filling up looks the same.");
    }

    private void classes() {
        Vm vm = evidence.program().vm();
        if (vm != null && vm.loadedClasses() != null) {
            lines.add("In all, " + Sizes.count(vm.loadedClasses()) + " classes were loaded and "
                    + Sizes.count(Objects.requireNonNullElse(vm.unloadedClasses(), 0L)) + " unloaded; metaspace is at "
                    + Sizes.of(now(account.account().bytes())) + ".");
        }
        Optional<Vm.Loaders> loaders = SizeRule.tooManyLoaders(evidence);
        loaders.ifPresent(type -> add(
                judgement.fact() != Judgement.Fact.LARGE || type.small() > 0,
                "There are " + Sizes.count(type.count()) + " class loaders of type " + type.type()
                        + (type.small() > 0
                                ? ", and " + Sizes.count(type.small()) + " of them hold " + Vm.Loaders.FEW_CLASSES
                                        + " classes or fewer."
                                : ".")));
        add(loaders.isEmpty() && judgement.isGrowth(), "An application that is still starting looks the same.");
    }
}
