package dev.tidemark.internal.runtime.hotspot.heap;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import dev.tidemark.internal.tracker.Frame;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Reads the names and the tables of fields that HotSpot keeps of its classes. */
final class Metadata {
    private static final int MAX_NAME = 500;
    private static final int MAX_FIELDS = 65_535;
    private static final int MAX_OFFSET = 1 << 20;
    private static final int STATIC = 8;
    private static final int HAS_LINES = 1;
    private static final int LONG_PAIR = 0xff;
    private static final int MAX_LINES = 10_000;
    private static final int OLD_FIELD_SIZE = 12;
    /** The flags of a field that each add a number to its entry: an initial value, a generic type and a contention group. */
    private static final int WITH_A_NUMBER = 1 | 4 | 16;

    private final VmStructs structs;
    private final PageCache memory;
    private final long symbolLength;
    private final long symbolBody;
    private final long poolSize;

    Metadata(VmStructs structs, PageCache memory) {
        this.structs = structs;
        this.memory = memory;
        this.symbolLength = structs.address(0, "Symbol::_length");
        this.symbolBody = structs.address(0, "Symbol::_body");
        this.poolSize = structs.size("ConstantPool");
    }

    /** A field of the structure at {@code base}, or a static one if that is 0. It is 0 if this JDK has no such field. */
    long word(long base, String field) {
        return structs.has(field) ? memory.word(structs.address(base, field)) : 0;
    }

    int int32(long base, String field) {
        return structs.has(field) ? memory.int32(structs.address(base, field)) : 0;
    }

    /** Different JDKs have a field under different names. */
    String either(String... fields) {
        return Stream.of(fields).filter(structs::has).findFirst().orElse(fields[0]);
    }

    String symbol(long symbol) {
        int length = Math.min(MAX_NAME, memory.uint16(symbol + symbolLength));
        return new String(memory.bytes(symbol + symbolBody, length), UTF_8);
    }

    private String symbol(long pool, int index) {
        // JDK 8 sets the lowest bit of some entries.
        return symbol(memory.word(pool + poolSize + 8L * index) & ~1L);
    }

    /** The name as Java source has it. */
    String className(long klass) {
        return Names.ofClass(symbol(word(klass, "Klass::_name")));
    }

    /** {@code pkg.Class.method}, or empty if this is no method. */
    String methodName(long method) {
        long constant = word(method, "Method::_constMethod");
        long pool = word(constant, "ConstMethod::_constants");
        long holder = word(pool, "ConstantPool::_pool_holder");
        if (pool == 0 || holder == 0 || word(holder, "InstanceKlass::_constants") == 0) {
            return "";
        }
        return className(holder) + "."
                + symbol(pool, memory.uint16(structs.address(constant, "ConstMethod::_name_index")));
    }

    /** Where a method's bytecodes are. */
    Claims.Range bytecodes(long method) {
        long constant = word(method, "Method::_constMethod");
        long start = constant + structs.size("ConstMethod");
        return new Claims.Range(start, start + memory.uint16(structs.address(constant, "ConstMethod::_code_size")));
    }

    /** The frame at a bytecode, whose index is below 0 if it is unknown. This reads JDK 20 and later. */
    Frame frame(long method, long bytecode) {
        int flags = int32(
                word(method, "Method::_constMethod"), either("ConstMethod::_flags", "ConstMethod::_flags._flags"));
        return new Frame.Java(
                methodName(method), (flags & HAS_LINES) == 0 || bytecode < 0 ? 0 : line(method, bytecode));
    }

    /** The table follows the bytecodes. It has steps of bytecode and of line, in one byte where they fit, and ends with 0. */
    private int line(long method, long wanted) {
        Unsigned5 table = new Unsigned5(memory, bytecodes(method).end());
        int bytecode = 0;
        int line = 0;
        int bestBytecode = -1;
        int bestLine = 0;
        for (int i = 0, pair = table.nextByte(); pair != 0 && i < MAX_LINES; i++, pair = table.nextByte()) {
            bytecode += pair == LONG_PAIR ? table.nextSigned() : pair >> 3;
            line += pair == LONG_PAIR ? table.nextSigned() : pair & 7;
            if (bytecode <= wanted && bytecode > bestBytecode) {
                bestBytecode = bytecode;
                bestLine = line;
            }
        }
        return bestLine;
    }

    /** The static fields or the others that a class declares, without those that the JVM adds for itself. */
    List<JavaField> fields(long klass, boolean statics) {
        List<JavaField> fields = new ArrayList<>();
        long pool = word(klass, "InstanceKlass::_constants");
        boolean stream = structs.has("InstanceKlass::_fieldinfo_stream");
        // Both kinds of table are arrays that start with their length.
        long table = word(klass, stream ? "InstanceKlass::_fieldinfo_stream" : "InstanceKlass::_fields");
        Unsigned5 numbers = new Unsigned5(memory, table + Integer.BYTES);
        int count =
                stream ? numbers.next() : memory.uint16(structs.address(klass, "InstanceKlass::_java_fields_count"));
        if (stream) {
            numbers.next();
        }
        for (int i = 0; table != 0 && i < Math.min(count, MAX_FIELDS); i++) {
            Entry entry = stream ? nextInStream(numbers) : inArray(table + Integer.BYTES + (long) OLD_FIELD_SIZE * i);
            if (((entry.access & STATIC) != 0) == statics && entry.offset > 0 && entry.offset < MAX_OFFSET) {
                fields.add(new JavaField(symbol(pool, entry.name), symbol(pool, entry.signature), entry.offset));
            }
        }
        return fields;
    }

    private record Entry(int name, int signature, int offset, int access) {}

    /** Up to JDK 20 a field is six numbers of 16 bits, and its offset has a tag of two bits. */
    private Entry inArray(long at) {
        int packed = memory.uint16(at + 8) | (memory.uint16(at + 10) << 16);
        return new Entry(memory.uint16(at + 2), memory.uint16(at + 4), packed >>> 2, memory.uint16(at));
    }

    private static Entry nextInStream(Unsigned5 numbers) {
        Entry entry = new Entry(numbers.next(), numbers.next(), numbers.next(), numbers.next());
        for (int extra = Integer.bitCount(numbers.next() & WITH_A_NUMBER); extra > 0; extra--) {
            numbers.next();
        }
        return entry;
    }
}
