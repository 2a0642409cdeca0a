package dev.tidemark.internal.linux;

import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * A 64-bit shared library as it is loaded. Its exported symbols are read from memory, so they are right even when the
 * file has been replaced or is in another mount namespace.
 */
public final class Library {
    private static final long ELF64_LITTLE_ENDIAN = 0x0102464c457fL;
    private static final int PT_LOAD = 1;
    private static final int PT_DYNAMIC = 2;
    private static final int PF_W = 2;
    private static final long DT_HASH = 4;
    private static final long DT_STRTAB = 5;
    private static final long DT_SYMTAB = 6;
    private static final long DT_GNU_HASH = 0x6ffffef5L;
    private static final int STT_OBJECT = 1;
    private static final int SYMBOL_SIZE = 24;
    private static final int MAX_ENTRIES = 256;
    private static final int MAX_SYMBOLS = 200_000;
    private static final long MAX_DATA = 16 * MIB;

    private final MemoryReader reader;
    private final long base;
    private final Map<Long, Long> dynamic = new HashMap<>();
    private final List<Claims.Range> data = new ArrayList<>();

    private long end;

    private Library(MemoryReader reader, long base) {
        this.reader = reader;
        this.base = base;
        long headers = base + reader.word(base + 32);
        for (int i = 0; i < Math.min(MAX_ENTRIES, reader.uint16(base + 56)); i++) {
            long header = headers + 56L * i;
            long start = base + reader.word(header + 16);
            int type = reader.int32(header);
            if (type == PT_LOAD) {
                end = Math.max(end, start + reader.word(header + 40));
            }
            if (type == PT_DYNAMIC) {
                for (long entry = start; reader.word(entry) != 0 && entry < start + 16 * MAX_ENTRIES; entry += 16) {
                    dynamic.put(reader.word(entry), reader.word(entry + 8));
                }
            } else if (type == PT_LOAD && (reader.int32(header + 4) & PF_W) != 0 && data.size() < 4) {
                data.add(new Claims.Range(
                        start & -8, start + Math.max(0, Math.min(MAX_DATA, reader.word(header + 40)))));
            }
        }
    }

    /** The first loaded library whose file name passes the test. */
    public static Optional<Library> find(MemoryReader reader, Predicate<String> fileName) {
        return reader.space()
                .first(mapping -> fileName.test(mapping.fileName()) && startsLibrary(reader, mapping))
                .map(mapping -> new Library(reader, mapping.start()));
    }

    private static boolean startsLibrary(MemoryReader reader, Mapping mapping) {
        return mapping.offset() == 0 && (reader.word(mapping.start()) & 0xffffffffffffL) == ELF64_LITTLE_ENDIAN;
    }

    /** The zero-initialised variables of every library, which the loader maps as anonymous memory after its file. */
    public static List<Region> zeroedData(MemoryReader reader) {
        List<Region> regions = new ArrayList<>();
        Mapping first = null;
        Mapping below = null;
        for (Mapping mapping : reader.space().mappings()) {
            if (mapping.file()
                    && mapping.offset() == 0
                    && (below == null || !below.path().equals(mapping.path()))) {
                first = mapping;
            }
            boolean follows = below != null
                    && first != null
                    && below.end() == mapping.start()
                    && below.path().equals(first.path());
            if (first != null
                    && follows
                    && mapping.data()
                    && first.fileName().contains(".so")
                    && startsLibrary(reader, first)) {
                long end = Math.min(mapping.end(), Sizes.alignUp(new Library(reader, first.start()).end, PAGE));
                regions.add(new Region(
                        mapping.start(), end, Kind.LIBRARIES, Names.library(first.fileName()), Basis.MEASURED));
            }
            below = mapping;
        }
        return regions;
    }

    /** The bytes of its variables. */
    public long dataSize() {
        return data.stream().mapToLong(Claims.Range::size).sum();
    }

    public boolean contains(long address) {
        return address >= base && address < end;
    }

    /** The addresses of the words among its global variables whose value is not 0 and passes the test. */
    public List<Long> globals(LongPredicate test) {
        List<Long> found = new ArrayList<>();
        long[] words = new long[PAGE / 8];
        for (Claims.Range segment : data) {
            for (long page = segment.start() & -PAGE; page < segment.end(); page += PAGE) {
                reader.page(page).asLongBuffer().get(words);
                collect(page, words, test, found);
            }
        }
        return found;
    }

    private static void collect(long page, long[] words, LongPredicate test, List<Long> found) {
        for (int i = 0; i < words.length; i++) {
            if (words[i] != 0 && test.test(words[i])) {
                found.add(page + 8L * i);
            }
        }
    }

    /** The address of an exported symbol, or 0. */
    public long symbol(String name) {
        long hashTable = table(DT_GNU_HASH);
        if (hashTable == 0) {
            int count = Math.min(MAX_SYMBOLS, reader.int32(table(DT_HASH) + 4));
            for (int index = 0; index < count; index++) {
                if (named(index, name)) {
                    return address(index);
                }
            }
            return 0;
        }
        int hash = 5381;
        for (int i = 0; i < name.length(); i++) {
            hash = hash * 33 + name.charAt(i);
        }
        int bucketCount = Math.max(1, reader.int32(hashTable));
        long buckets = hashTable + 16 + 8L * reader.int32(hashTable + 8);
        long chains = buckets + 4L * bucketCount - 4L * reader.int32(hashTable + 4);
        int first = reader.int32(buckets + 4L * Integer.remainderUnsigned(hash, bucketCount));
        for (int index = first; index > 0 && index - first < MAX_ENTRIES; index++) {
            if (named(index, name)) {
                return address(index);
            }
            if ((reader.int32(chains + 4L * index) & 1) != 0) {
                break;
            }
        }
        return 0;
    }

    /** The library of which this mapping is a part. */
    public static Optional<Library> at(MemoryReader reader, Mapping part) {
        return reader.space()
                .first(mapping -> mapping.path().equals(part.path()) && startsLibrary(reader, mapping))
                .map(mapping -> new Library(reader, mapping.start()));
    }

    /** The name of the exported variable that starts at each address, read only when it is asked for. */
    public Map<Long, Supplier<String>> variables() {
        Map<Long, Supplier<String>> variables = new HashMap<>();
        // Linkers put the names right after the symbols, whose number is written nowhere else.
        long count = Math.min(MAX_SYMBOLS, (table(DT_STRTAB) - table(DT_SYMTAB)) / SYMBOL_SIZE);
        for (int index = 0; index < count; index++) {
            long entry = table(DT_SYMTAB) + (long) SYMBOL_SIZE * index;
            if ((reader.uint8(entry + 4) & 15) == STT_OBJECT) {
                variables.put(address(index), () -> reader.string(table(DT_STRTAB) + reader.int32(entry)));
            }
        }
        return variables;
    }

    private boolean named(int index, String name) {
        long entry = table(DT_SYMTAB) + (long) SYMBOL_SIZE * index;
        return reader.uint16(entry + 6) != 0
                && reader.string(table(DT_STRTAB) + reader.int32(entry)).equals(name);
    }

    private long address(int index) {
        return base + reader.word(table(DT_SYMTAB) + (long) SYMBOL_SIZE * index + 8);
    }

    /** glibc's loader relocates these entries in place; musl's does not. */
    private long table(long tag) {
        long value = dynamic.getOrDefault(tag, 0L);
        return value == 0 || value >= base ? value : base + value;
    }
}
