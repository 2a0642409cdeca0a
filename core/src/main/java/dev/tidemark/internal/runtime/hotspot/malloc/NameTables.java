package dev.tidemark.internal.runtime.hotspot.malloc;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.linux.Library;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;

/** The size of the tables of symbols and of interned strings, from a sample of their buckets. */
final class NameTables {
    private static final int MOST_BUCKETS = 2_000;
    private static final int MOST_ENTRIES = 6_000;
    private static final int OLD_ENTRY = 24;
    private static final int FIELDS = 4;
    private static final int NODE = 16;

    /** A string's weak reference, with its share of the block that it is in. */
    private static final int SLOT = 10;

    private final VmStructs structs;
    private final MemoryReader reader;

    private NameTables(VmStructs structs) {
        this.structs = structs;
        this.reader = structs.reader();
    }

    static long bytes(VmStructs structs) {
        NameTables tables = new NameTables(structs);
        return tables.exported("SymbolTable::_the_table", true)
                + tables.exported("StringTable::_the_table", false)
                + (structs.has("StringTable::_the_table") ? 0 : tables.concurrent());
    }

    /** The tables of JDK 8, and that of symbols in 11. An entry has a hash, the next entry and its value. */
    private long exported(String variable, boolean symbols) {
        long table = structs.has(variable) ? structs.word(variable) : 0;
        return table == 0
                ? 0
                : sample(
                        reader.word(table + 8),
                        reader.int32(table),
                        8,
                        entry -> OLD_ENTRY + (symbols ? symbol(reader.word(entry + 16)) : 0));
    }

    /** The later ones are not exported. Each hangs off a variable, and has its buckets, their logarithm, their number and a mask. */
    private long concurrent() {
        Library library = structs.library();
        Set<Long> seen = new HashSet<>();
        long bytes = 0;
        for (long variable : library.globals(
                value -> value > MIB && value % 16 == 0 && !library.contains(value) && reader.pointsToData(value))) {
            long object = reader.word(variable);
            bytes += concurrentAt(object, seen);
            // In JDK 11 the variable leads to an object that has the table.
            for (int i = 0; structs.has("SymbolTable::_the_table") && i < FIELDS; i++) {
                bytes += concurrentAt(reader.word(object + 8L * i), seen);
            }
        }
        return bytes;
    }

    private long concurrentAt(long object, Set<Long> seen) {
        for (long field = object; field < object + 8 * FIELDS && reader.pointsToData(object); field += 8) {
            long table = reader.word(field);
            long size = reader.pointsToData(table) ? reader.word(table + 16) : 0;
            if (size >= 1024
                    && size == 1L << reader.word(table + 8)
                    && reader.word(table + 24) == size - 1
                    && seen.add(table)) {
                return sample(reader.word(table), size, 0, this::node);
            }
        }
        return 0;
    }

    /** A node has the next one, and then a symbol, the address of a symbol, or that of a weak reference. */
    private long node(long node) {
        long within = symbol(node + 8);
        long apart = within > 0 ? 0 : symbol(reader.word(node + 8));
        return within > 0 ? 8 + within : NODE + (apart > 0 ? apart : SLOT);
    }

    /** The size of the symbol at an address, or 0 if what is there does not start like a name. */
    private long symbol(long symbol) {
        int length = reader.uint16(structs.address(symbol, "Symbol::_length"));
        long body = structs.address(symbol, "Symbol::_body");
        boolean text =
                length > 0 && IntStream.range(0, Math.min(length, 4)).allMatch(i -> reader.uint8(body + i) >= ' ');
        return text ? Sizes.alignUp(body - symbol + length, 8) : 0;
    }

    private long sample(long buckets, long size, int nextAt, LongUnaryOperator entrySize) {
        if (size <= 0
                || size > 1L << 30
                || !reader.space().covered(buckets, buckets + 8 * size, Mapping::holdsBlocks)) {
            return 0;
        }
        long bytes = 0;
        int tried = 0;
        Random random = new Random(1);
        // The lowest bits of a link are flags.
        for (int entries = 0; tried < Math.min(size, MOST_BUCKETS) && entries < MOST_ENTRIES; tried++) {
            long entry = reader.word(buckets + 8 * (size <= MOST_BUCKETS ? tried : random.nextLong(size))) & -8;
            for (int length = 0; entry != 0 && length < MOST_ENTRIES; length++, entries++) {
                bytes += entrySize.applyAsLong(entry);
                entry = reader.word(entry + nextAt) & -8;
            }
        }
        return 8 * size + Sizes.share(bytes, size, tried);
    }
}
