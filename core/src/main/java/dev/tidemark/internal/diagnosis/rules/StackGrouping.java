package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.RuntimeEntries;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.AccountPeak;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Marks;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Groups the stacks of one library by the API that they go through, and then by the line of the user's own code. */
final class StackGrouping {
    /** A buffer or two of a fixed size is how many healthy programs work. */
    static final int FEW_BLOCKS = 4;

    record Sampled(Account stack, Entry entry, Frame.@Nullable Java line) {}

    private final Evidence evidence;

    private final Account library;
    private final InferredCourses courses;
    private final List<Sampled> members = new ArrayList<>();

    StackGrouping(Evidence evidence, Account library) {
        this.evidence = evidence;

        this.library = library;
        this.courses = new InferredCourses(library.bytes(), members);
        for (Account stack : library.children()) {
            Marks marks = stack.marks();
            Frame.Java line = Catalogue.userFrame(
                            marks.frames(), evidence.program().main())
                    .orElse(null);
            members.add(
                    new Sampled(stack, Catalogue.ofStack(library.name(), marks.mapped(), marks.frames(), line), line));
        }
    }

    Identified library() {
        List<Identified> apis = grouped(members, member -> member.entry().id()).stream()
                .map(this::api)
                .toList();
        boolean jvm = library.name().equals(Owner.JVM);
        return Identified.of(
                library,
                jvm ? Thresholds.JVM_MALLOC : Thresholds.LIBRARY,
                jvm ? null : Catalogue.ofStack(library.name(), false, List.of(), null),
                apis);
    }

    private Identified api(List<Sampled> stacks) {
        Entry entry = stacks.get(0).entry();
        // Which line makes a pool or a cache grow is a matter of chance.
        boolean whole = entry.nature().keptOnPurpose() || entry.nature() == Nature.JVM;
        List<Identified> lines = whole
                ? List.of()
                : grouped(stacks, StackGrouping::place).stream()
                        .map(same -> group(place(same.get(0)), Identified.Level.LINE, same, List.of()))
                        .toList();
        return group(entry.id(), Identified.Level.API, stacks, lines);
    }

    /** A stack with no Java frame is known by where it called malloc. */
    private static String place(Sampled member) {
        List<Frame> frames = member.stack().marks().frames();
        return member.line() != null
                ? member.line().text()
                : frames.isEmpty() ? "" : frames.get(0).text();
    }

    private static Collection<List<Sampled>> grouped(List<Sampled> stacks, Function<Sampled, String> key) {
        Map<String, List<Sampled>> groups = new LinkedHashMap<>();
        stacks.forEach(stack -> groups.computeIfAbsent(key.apply(stack), name -> new ArrayList<>())
                .add(stack));
        return groups.values();
    }

    /** The MiB that outlived our last collection. One line can have a caller that leaks, and a busier one that makes garbage. */
    private long outlived(Sampled member) {
        return evidence.events()
                .lastForced()
                .map(collection -> member.stack().bytes().at(collection.to()) / Sizes.MIB)
                .orElse(0L);
    }

    private Identified group(String name, Identified.Level level, List<Sampled> stacks, List<Identified> lines) {
        // A stack with the user's line says more than a somewhat larger one on a library's own thread.
        Sampled largest = Collections.max(
                stacks,
                Comparator.<Sampled>comparingLong(member -> level == Identified.Level.LINE ? outlived(member) : 0)
                        .thenComparingLong(member ->
                                (member.line() == null ? 1 : 8) * member.stack().highest()));
        Series bytes =
                Series.sum(stacks.stream().map(member -> member.stack().bytes()).toList());
        Series count = Series.of(
                evidence.events().watched().to(),
                stacks.stream()
                        .mapToLong(member -> member.stack().count().last())
                        .sum());
        Interval taking = stacks.stream()
                .map(member -> member.stack().marks().taking())
                .filter(Objects::nonNull)
                .reduce((one, other) ->
                        new Interval(Math.min(one.from(), other.from()), Math.max(one.to(), other.to())))
                .orElse(null);
        AccountPeak peak = stacks.stream()
                .map(member -> member.stack().peak())
                .filter(Objects::nonNull)
                .reduce((one, other) -> new AccountPeak(one.bytes() + other.bytes(), null, one.millis()))
                .orElse(null);

        Series inferred = bytes.size() == 1 && taking != null
                ? courses.of(stacks, bytes.last(), taking, peak)
                : courses.between(bytes);
        Marks marks = largest.stack().marks();
        Account account = new Account(
                Account.Type.STACK,
                name,
                inferred.isEmpty() ? Account.Resolution.SAMPLED : Account.Resolution.INFERRED,
                inferred.isEmpty() ? bytes : inferred,
                count,
                peak,
                new Marks(
                        marks.frames(),
                        marks.mapped(),
                        taking,
                        false,
                        library.marks().replaced()),
                List.of());
        Entry entry = largest.entry();
        Thresholds thresholds = entry.equals(RuntimeEntries.COMPILER)
                ? Thresholds.COMPILER
                : entry.nature() == Nature.JVM
                        ? Thresholds.JVM_MALLOC
                        : marks.mapped() ? Thresholds.MAPPING_STACK : Thresholds.STACK;
        return new Identified(account, level, thresholds, entry, library.name(), largest.line(), null, lines);
    }
}
