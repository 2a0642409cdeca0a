package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.BlockGroup;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.Setting;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Marks;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.runtime.Census;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Groups malloc's block sizes by the kind of object that they belong to. */
final class BlockGrouping {
    private static final int MANY_NEW_BLOCKS = 50;

    private final Evidence evidence;
    private final Setting setting;
    private final Map<Long, List<Account>> byRequest = new LinkedHashMap<>();

    BlockGrouping(Evidence evidence, Setting setting, Account malloc) {
        this.evidence = evidence;
        this.setting = setting;
        for (Account size : malloc.children()) {
            byRequest
                    .computeIfAbsent(request(Long.parseLong(size.name())), key -> new ArrayList<>())
                    .add(size);
        }
    }

    /** One request can be in an arena or in a mapping of its own, at two sizes that round to the same number of pages. */
    private static long request(long size) {
        return size < Malloc.Blocks.MAY_BE_MAPPED ? size : Sizes.alignUp(size, 4 * KIB);
    }

    private Malloc.Blocks now(Account size) {
        return new Malloc.Blocks(Long.parseLong(size.name()), evidence.now(size.count()), evidence.now(size.bytes()));
    }

    List<Identified> groups() {
        List<Malloc.Blocks> joined = new ArrayList<>();
        for (List<Account> sizes : byRequest.values()) {
            joined.add(sizes.stream()
                    .map(this::now)
                    .reduce((one, other) -> new Malloc.Blocks(
                            one.count() >= other.count() ? one.size() : other.size(),
                            one.count() + other.count(),
                            one.resident() + other.resident()))
                    .orElseThrow());
        }
        joined.sort(Comparator.comparingLong(blocks -> -blocks.resident()));
        return Catalogue.ofBlocks(joined, setting).stream().map(this::identify).toList();
    }

    private List<Account> accounts(Malloc.Blocks joined) {
        return byRequest.getOrDefault(request(joined.size()), List.of());
    }

    private Identified identify(BlockGroup group) {
        List<Account> sizes = group.sizes().stream()
                .flatMap(joined -> accounts(joined).stream())
                .toList();
        Series objects = Series.sum(
                        accounts(group.leader()).stream().map(Account::count).toList())
                .map((millis, count) ->
                        Sizes.share(group.objects(), count, group.leader().count()));
        List<ClassMatch> classes = classes(group, objects.last());
        Entry entry = group.entry() != null
                ? group.entry()
                : classes.stream()
                        .flatMap(match -> Catalogue.ofClass(match.name()).stream())
                        .findFirst()
                        .orElse(null);
        Series resident = Series.sum(sizes.stream().map(Account::bytes).toList());
        Series allocated = Series.sum(sizes.stream()
                .map(size -> size.count().map((millis, count) -> count * Long.parseLong(size.name())))
                .toList());
        // Many new blocks that are hardly written to leak all the same. The tracker shows those by itself.
        boolean unwritten = !evidence.program().tracked()
                && evidence.watched(objects).growth() >= MANY_NEW_BLOCKS
                && evidence.watched(allocated).growth()
                        >= Math.max(
                                Thresholds.COARSE_GROWTH,
                                2 * evidence.watched(resident).growth());
        Account account = new Account(
                Account.Type.BLOCKS,
                entry == null ? "blocks of " + group.leader().size() : entry.id(),
                unwritten ? Account.Resolution.EXACT : Account.Resolution.LEDGER,
                unwritten ? allocated : resident,
                objects,
                null,
                Marks.NONE,
                sizes);
        boolean few = group.entry() == null
                ? group.objects() < StackGrouping.FEW_BLOCKS
                : group.entry().nature() == Nature.JVM;
        Thresholds thresholds =
                group.certain() ? Thresholds.KNOWN_BLOCKS : few ? Thresholds.FEW_BLOCKS : Thresholds.BLOCKS;
        return new Identified(account, Identified.Level.GIVEN, thresholds, entry, "", null, group, classes, List.of());
    }

    /** The classes with as many instances as the group has objects: before the collection if that freed most, or else after it. */
    private List<ClassMatch> classes(BlockGroup group, long survivors) {
        Census census = evidence.program().census();
        if (census == null || group.objects() < StackGrouping.FEW_BLOCKS) {
            return List.of();
        } else if (survivors <= group.objects() / 2) {
            return census.directBuffersBefore() >= group.objects() - survivors && group.entry() == null
                    ? List.of(new ClassMatch(ClassMatch.DIRECT_BUFFER, census.directBuffersBefore()))
                    : ClassMatch.find(census.before(), group.objects());
        }
        // The collector has some untouched blocks of a round size, so the touched ones are tried on their own as well.
        long touched = Math.min(
                survivors,
                Math.round((double) group.leader().resident() / group.leader().size()));
        long direct = census.directBuffers();
        for (long objects : new long[] {survivors, touched}) {
            List<ClassMatch> matches = Stream.concat(
                            ClassMatch.find(census.live(), objects).stream(), ofItsEntry(group, census))
                    .distinct()
                    .toList();
            if (!matches.isEmpty()) {
                return matches;
            }
            // A JVM has a few direct buffers for its own input and output.
            if (objects > 0 && direct >= objects - objects / 50 && direct <= objects + Math.max(2, objects / 5)) {
                return List.of(new ClassMatch(ClassMatch.DIRECT_BUFFER, direct));
            }
        }
        return List.of();
    }

    /** The catalogue's own classes for a group, which may be the JDK's. */
    private static Stream<ClassMatch> ofItsEntry(BlockGroup group, Census census) {
        return census.live().entrySet().stream()
                .filter(type -> group.certain()
                        && BlockGroup.near(type.getValue(), group.objects())
                        && Catalogue.ofClass(type.getKey()).equals(Optional.ofNullable(group.entry())))
                .map(type -> new ClassMatch(type.getKey(), type.getValue()));
    }
}
