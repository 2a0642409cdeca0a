package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.RuntimeEntries;
import dev.tidemark.internal.diagnosis.rules.Identified;
import dev.tidemark.internal.diagnosis.rules.Judgement;
import dev.tidemark.internal.diagnosis.rules.Takers;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.evidence.Rule;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What an account is called in a finding. */
record Subjects(Evidence evidence) {
    private static final int SIZES_LISTED = 3;

    /** The same whichever source the evidence came from, as far as each can tell what it is. */
    String subject(Judgement judgement) {
        Identified account = judgement.account();
        if (judgement.rule() == Rule.HUGE_PAGES) {
            return "transparent huge pages";
        } else if (judgement.fact() == Judgement.Fact.LEFT_BY_COMPILER) {
            return RuntimeEntries.COMPILER.subject().orElseThrow();
        } else if (judgement.verdict() == Verdict.RETAINED) {
            return evidence.program().malloc().glibc()
                    ? "glibc arenas"
                    : evidence.program().malloc().allocator() + "'s heaps";

        } else if (judgement.fact() == Judgement.Fact.COLLECTED_OLDER
                && account.name().equals(Owner.JVM)) {
            return "direct buffers";
        }
        if (account.type() == Account.Type.JVM_CATEGORY && account.nature() == Nature.JVM) {
            return account.name();
        }
        return judgement
                .taker()
                .map(Takers.Line::entry)
                .or(() -> Optional.ofNullable(account.entry()))
                .flatMap(Entry::subject)
                .orElseGet(() -> byType(account));
    }

    private String byType(Identified account) {
        String name = account.name();
        return switch (account.type()) {
            case RSS -> "RSS";
            case HEAP, BOUNDED -> Kind.labelOf(name);
            case THREADS -> isPattern(account) ? name : "threads";
            case MAPPED_FILES -> isPattern(account) ? name : "mappings";
            case DESCRIPTORS -> "file descriptors";
            case PROCESSES -> "child processes";
            case FILES_IN_MEMORY -> "files in " + name;
            case LINKED_ALLOCATOR -> Row.Child.libraryOf(name);
            case NATIVE -> "native memory";
            case BEYOND_JVM ->
                "native memory outside " + (evidence.meter(Meter.JVM_COMMITTED).isEmpty() ? "the heap" : "NMT");
            case MALLOC ->
                evidence.program().tracker() == ProcessFacts.Tracker.AT_START
                        ? "native memory past the hooks"
                        : "malloc";
            case UNATTRIBUTED -> evidence.program().tracked() ? "native memory past the hooks" : "anonymous mappings";
            case STACK -> account.library();
            case LIBRARY -> name.equals(Owner.JVM) ? "malloc through the JVM" : name;
            case BLOCKS ->
                "blocks of "
                        + Sizes.count(Objects.requireNonNull(account.blocks())
                                .leader()
                                .size()) + " bytes";
            default -> name;
        };
    }

    /** Whether it is the threads, files or descriptors of one pattern, rather than all or the rest. */
    static boolean isPattern(Identified account) {
        return !Set.of(
                        Kind.THREAD_STACKS.id(),
                        Kind.MAPPED_FILES.id(),
                        "descriptors",
                        Account.CHILDREN,
                        Row.Child.OTHERS,
                        Row.Child.DEEP_STACKS)
                .contains(account.name());
    }

    /** As it stands in a sentence: {@code zlib deflate streams from com.acme.Reply.send:41}. */
    String title(Judgement judgement) {
        Identified account = judgement.account();
        String subject = subject(judgement);
        Takers.Line taker =
                judgement.taker().filter(line -> line.entry() != null).orElse(null);
        if (taker != null) {
            return subject + " from " + taker.line().text();
        }
        return switch (account.type()) {
            case PROCESSES -> subject + (isPattern(account) ? " named " + account.name() : "");
            case LINKED_ALLOCATOR ->
                "the " + account.name().substring(account.name().lastIndexOf(' ') + 1) + " that is linked into "
                        + subject;
            case STACK ->
                subject
                        + (account.level() == Identified.Level.LINE && account.line() != null
                                ? " from " + account.line().text() + laterLines(judgement, account.line())
                                : "");
            case BLOCKS ->
                subject
                        + (account.entry() == null
                                        && account.account().children().stream()
                                                .allMatch(size -> size.bytes().last()
                                                        < account.account()
                                                                        .bytes()
                                                                        .last()
                                                                / 10
                                                                * 9)
                                ? " and other sizes"
                                : "");
            case JVM_CATEGORY -> "the JVM's category " + account.name();
            case NAMED_CATEGORY -> "the category " + account.name();
            case HEAP -> "the " + subject;
            case THREADS ->
                account.entry() != null && account.entry().subject().isPresent()
                        ? subject
                        : "the stacks of " + (isPattern(account) ? "threads named " + account.name() : "threads");
            case MALLOC ->
                subject
                        + (account.account().children().isEmpty()
                                        || evidence.program().tracked()
                                ? ""
                                : ", in blocks of many sizes");
            default -> subject;
        };
    }

    private static String laterLines(Judgement judgement, Frame.Java first) {
        return judgement.parts().stream()
                .flatMap(part -> Stream.ofNullable(part.account().line()))
                .map(Frame.Java::line)
                .filter(line -> line != first.line())
                .distinct()
                .sorted()
                .map(line -> " and :" + line)
                .collect(Collectors.joining());
    }

    /** {@code 600 threads named pool-*}, with {@code more} before the noun. */
    static String counted(Identified account, long count, String more) {
        boolean pattern = isPattern(account);
        return switch (account.type()) {
            case THREADS ->
                Sizes.count(count, more + "thread")
                        + (pattern
                                ? " named " + account.name()
                                : account.name().equals(Row.Child.DEEP_STACKS)
                                        ? " with deep stacks"
                                        : account.name().equals(Row.Child.OTHERS) ? " with assorted names" : "");
            case MAPPED_FILES ->
                Sizes.count(count, more + "mapping")
                        + (pattern
                                ? " of " + (account.account().marks().deleted() ? "deleted " : "") + "files like "
                                        + account.name()
                                : "");
            case LIBRARY_COPIES -> Sizes.count(count) + " " + more + "copies of the native library " + account.name();
            case PROCESSES ->
                Sizes.count(count) + " " + more + (count == 1 ? "child process" : "child processes")
                        + (pattern ? " named " + account.name() : "");
            case DESCRIPTORS ->
                Sizes.count(count, more + "open file descriptor") + (pattern ? " like " + account.name() : "");
            default -> Sizes.count(count) + " " + more + "classes in metaspace";
        };
    }

    /** {@code 2,000 blocks of 69,616 bytes and 2,000 of 7,168}, with the same sizes and counts as the table of blocks has. */
    String blocks(Identified group) {
        List<Account> sizes = group.account().children().stream()
                .sorted(Comparator.comparingLong(size -> -evidence.now(size.bytes())))
                .toList();
        List<String> parts = new ArrayList<>();
        for (Account size : sizes.subList(0, Math.min(SIZES_LISTED, sizes.size()))) {
            long count = evidence.now(size.count());
            String bytes = Sizes.count(Long.parseLong(size.name()));
            parts.add(
                    parts.isEmpty()
                            ? Sizes.count(count, "block") + " of " + bytes + " bytes"
                            : Sizes.count(count) + " of " + bytes);
        }
        List<Account> rest = sizes.subList(parts.size(), sizes.size());
        if (!rest.isEmpty()) {
            parts.add(Sizes.count(rest.stream()
                            .mapToLong(size -> evidence.now(size.count()))
                            .sum()) + " of " + Sizes.count(rest.size(), "other size"));
        }
        return Sentences.list(parts);
    }
}
