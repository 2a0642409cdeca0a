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
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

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
    static long request(long size) {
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
        Entry entry = group.entry();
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
        boolean few = entry == null ? group.objects() < StackGrouping.FEW_BLOCKS : entry.nature() == Nature.JVM;
        Thresholds thresholds =
                group.certain() ? Thresholds.KNOWN_BLOCKS : few ? Thresholds.FEW_BLOCKS : Thresholds.BLOCKS;
        return new Identified(account, Identified.Level.GIVEN, thresholds, entry, "", null, group, List.of());
    }
}
