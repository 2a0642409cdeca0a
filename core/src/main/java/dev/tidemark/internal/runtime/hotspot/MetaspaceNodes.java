package dev.tidemark.internal.runtime.hotspot;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.linux.Library;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The address ranges of metaspace. HotSpot keeps them in two linked lists, one for class space and one for the rest, and
 * exports neither. Each hangs off a global variable, so the library's globals are searched for something that proves
 * to be one. That needs no symbol table, which distributions strip.
 */
final class MetaspaceNodes {
    private static final int MAX_NODES = 100_000;
    private static final long MIN_NODE = 64 * KIB;

    private MetaspaceNodes() {}

    static List<Region> find(VmStructs structs) {
        MemoryReader reader = structs.reader();
        boolean elastic = !structs.has("ClassLoaderData::_is_anonymous") && structs.has("ClassLoaderData::_klasses");
        List<Region> regions = new ArrayList<>();
        Set<Long> seen = new HashSet<>();
        Library library = structs.library();
        // Most globals are small numbers or point into the library itself, and malloc aligns to 16.
        for (long global : library.globals(value -> value > 1L << 20 && value % 16 == 0 && !library.contains(value))) {
            long object = reader.word(global);
            if (reader.pointsToData(object) && seen.add(object)) {
                List<Region> nodes = elastic ? context(reader, object, library) : List.of();
                // A node that was made after the mappings were read is in none of them, and must not hide the older
                // ones behind it.
                (nodes.isEmpty() ? list(reader, object) : nodes)
                        .stream()
                                .filter(node ->
                                        isAnonymous(reader, node.start()) && isAnonymous(reader, node.end() - 1))
                                .forEach(regions::add);
            }
        }
        return regions;
    }

    /** From JDK 16, a {@code MetaspaceContext} holds its name and its list; the list a vtable, a name and its first node. */
    private static List<Region> context(MemoryReader reader, long context, Library library) {
        long name = reader.word(context);
        long list = reader.word(context + 8);
        if (!library.contains(name) || !reader.pointsToData(list) || reader.word(list + 8) != name) {
            return List.of();
        }
        return switch (reader.string(name)) {
            case "non-class-space" -> nodes(reader, reader.word(list + 16), 8, Parts.METADATA);
            case "class-space" -> nodes(reader, reader.word(list + 16), 8, Parts.CLASS_SPACE);
            default -> List.of();
        };
    }

    /**
     * Before JDK 16, a {@code VirtualSpaceList} holds its first node, its current one, whether it is class space, its
     * reserved and committed words, and its number of nodes. A candidate is such a list if its nodes add up to those
     * totals.
     */
    private static List<Region> list(MemoryReader reader, long list) {
        long count = reader.word(list + 40);
        if (count <= 0 || count > MAX_NODES || !reader.pointsToData(reader.word(list))) {
            return List.of();
        }
        String name = reader.uint8(list + 16) == 0 ? Parts.METADATA : Parts.CLASS_SPACE;
        for (int offset = 8; offset <= 24; offset += 8) {
            List<Region> nodes = nodes(reader, reader.word(list), offset, name);
            if (nodes.size() == count && nodes.stream().mapToLong(Region::size).sum() == 8 * reader.word(list + 24)) {
                return nodes;
            }
        }
        return List.of();
    }

    /** A node starts with the next one, and has its base and size at {@code offset}. */
    private static List<Region> nodes(MemoryReader reader, long first, int offset, String name) {
        List<Region> nodes = new ArrayList<>();
        Set<Long> seen = new HashSet<>();
        for (long node = first; node != 0 && nodes.size() < MAX_NODES && seen.add(node); node = reader.word(node)) {
            long base = reader.word(node + offset);
            long size = reader.word(node + offset + 8);
            if (size < MIN_NODE || (base | size) % PAGE != 0 || base <= 0 || base + size < base) {
                break;
            }
            nodes.add(new Region(base, base + size, Kind.METASPACE, name, Basis.MEASURED));
        }
        return nodes;
    }

    private static boolean isAnonymous(MemoryReader reader, long address) {
        Mapping mapping = reader.space().at(address);
        return mapping != null && mapping.anonymous();
    }
}
