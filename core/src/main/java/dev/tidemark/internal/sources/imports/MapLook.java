package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.MallocTotals;
import dev.tidemark.internal.allocator.detect.Allocators;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.SavedImage;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.ledger.build.LedgerBuilder;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.hotspot.SavedHotSpot;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.tracker.Owner;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Makes a ledger of a saved memory map, by what NMT or the map itself has named, and for the rest by shape. */
public final class MapLook {
    private MapLook() {}

    /** Whether nearly all the ranges that an NMT report names are in this map. Addresses are random, so another process has others. */
    public static boolean sameProcess(MemoryMap map, List<Region> regions) {
        // A map that is cut off lacks the highest ranges. The heap is at the same place in any process, so it alone
        // proves nothing.
        long end = map.space().mappings().get(map.space().mappings().size() - 1).end();
        boolean cut =
                map.space().first(mapping -> mapping.path().equals("[stack]")).isEmpty();
        List<Region> judged =
                regions.stream().filter(region -> !cut || region.end() <= end).toList();
        return judged.stream()
                        .filter(region -> map.space().covered(region.start(), region.end(), mapping -> true))
                        .count()
                >= judged.size() * 0.6;
    }

    /** Whether the Java heap of an NMT summary can be the one in this ledger. An older JDK has its class space right behind the heap. */
    public static boolean sameHeap(History map, Nmt nmt) {
        Long reserved = Optional.ofNullable(map.ledger())
                .flatMap(at -> at.ledger().row(Kind.JAVA_HEAP))
                .filter(row -> row.basis() == Basis.ESTIMATED)
                .map(Row::reserved)
                .orElse(null);
        return reserved == null
                || nmt.categories().stream()
                        .filter(category -> category.type().equals("Java Heap"))
                        .allMatch(heap -> LongStream.of(0, GIB)
                                .anyMatch(classes -> Math.abs(reserved - classes - heap.reserved())
                                        <= Math.max(4 * MIB, reserved / 100)));
    }

    /** The ranges that an {@code hs_err} file names, and its figure for metaspace, go with the map that it has. */
    public static History ofCrash(MemoryMap map, String report, List<Region> fromNmt) {
        return of(
                map,
                fromNmt.isEmpty() ? CrashLog.regions(report) : fromNmt,
                null,
                fromNmt.isEmpty() ? CrashLog.metaspace(report) : null);
    }

    /** {@code totals} are glibc's, if another file has them. */
    public static History of(MemoryMap map, List<Region> fromNmt, @Nullable MallocTotals totals) {
        return of(map, fromNmt, totals, null);
    }

    private static History of(
            MemoryMap map, List<Region> fromNmt, @Nullable MallocTotals totals, @Nullable Long metaspace) {
        History.Builder draft = new History.Builder(map.format());
        draft.pid = map.pid();
        draft.mark = map.space()
                .first(mapping -> mapping.fileName().equals(Owner.JVM))
                .map(library -> "address " + Long.toHexString(library.start()))
                .orElse(null);
        // With no resident sizes, the accessible bytes are divided instead.
        AddressSpace space = map.resident()
                ? map.space()
                : new AddressSpace(map.space().mappings().stream()
                        .map(each -> new Mapping(
                                each.start(),
                                each.end(),
                                each.flags(),
                                each.offset(),
                                each.inode(),
                                each.path(),
                                each.inaccessible() ? 0 : each.size(),
                                0,
                                0))
                        .toList());
        boolean jvm = space.first(mapping -> mapping.fileName().equals(Owner.JVM)
                        || mapping.fileName().equals("classes.jsa"))
                .isPresent();
        Claims known = new Claims();
        known.addAll(map.known());
        known.addAll(fromNmt);
        boolean guessed = jvm && !known.has(Kind.JAVA_HEAP);
        long listed = space.mappings().stream().mapToLong(Mapping::rss).sum();
        long rss = Math.max(listed, Objects.requireNonNullElse(map.rss(), 0L));
        SavedHotSpot runtime = new SavedHotSpot(
                space,
                List.copyOf(known.all()),
                guessed || metaspace != null,
                null,
                0,
                !guessed && metaspace == null,
                totals,
                Objects.requireNonNullElse(metaspace, 0L));
        Ledger ledger = new LedgerBuilder(
                        new SavedImage(space, rss - listed), Allocators.identify(space, "", null), runtime)
                .build()
                .ledger();

        if (map.resident()) {
            draft.rss = rss;
            draft.ledger = new History.LedgerAt(null, ledger, List.of());
            Optional.ofNullable(map.total())
                    .ifPresent(total -> draft.add(new Breakdown(Breakdown.Origin.MAPPINGS, total, List.of())));
        } else {
            long size = space.mappings().stream().mapToLong(Mapping::size).sum();
            draft.add(new Breakdown(
                    Breakdown.Origin.MAPPINGS,
                    Objects.requireNonNullElse(map.total(), new Category(Breakdown.TOTAL, size, listed, null, null)),
                    ledger.rows().stream()
                            .map(row -> new Category(row.kind().label(), row.reserved(), row.resident(), null, null))
                            .toList()));
            draft.notes.add(
                    "This memory map has no resident sizes, so it gives no ledger. 'pmap -x PID' and /proc/PID/smaps have them.");
        }
        if (map.format().equals(MemoryMap.BUSYBOX)) {
            draft.notes.add(
                    "BusyBox gives PSS in place of RSS, so pages that other processes map too count only in part.");
        }
        if (map.resident() && guessed) {
            draft.notes.add((ledger.row(Kind.JAVA_HEAP).isPresent()
                            ? "The rows are told by the shapes of their mappings."
                            : "The Java heap could not be located, so it is unattributed.")
                    + " Add the output of 'jcmd PID VM.native_memory detail' to have the JVM name its own.");
        }
        if (space.first(mapping ->
                        mapping.path().equals("[stack]") || mapping.path().equals("[vdso]"))
                .isEmpty()) {
            draft.notes.add(
                    "The memory map lacks some mappings that every process has, so it may have been cut off. Its rows are then rough, and all of 'pmap -X PID' gives better ones.");
        }
        return draft.build();
    }
}
