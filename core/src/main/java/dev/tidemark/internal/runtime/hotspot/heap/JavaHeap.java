package dev.tidemark.internal.runtime.hotspot.heap;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.image.Pages;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.util.Objects;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Reads objects: their references, classes and sizes. */
public final class JavaHeap {
    /** What a reference reads as if ZGC has not yet brought it up to date. It is in no heap. */
    public static final long STALE = Long.MIN_VALUE + 1;

    private static final int COMPACT_CLASS_SHIFT = 42;
    private static final int FORWARDED = 3;
    private static final int MAX_NAME = 200;

    private final VmStructs structs;
    private final PageCache memory;
    private final Metadata metadata;
    private final ClassTable classes;
    private final boolean narrow;
    private final long narrowBase;
    private final int narrowShift;
    private final boolean compact;
    private final boolean narrowClass;
    private final long classBase;
    private final int classShift;
    private final int alignment;
    private final @Nullable ZgcReferences zgc;
    private final long collector;
    private final long start;
    private final long end;
    private final int mirrorClass;
    private final int mirrorSize;

    public JavaHeap(VmStructs structs, Flags flags) {
        this(structs, flags, true);
    }

    /** Without {@code allClasses} it is quick to make, for reading a few objects. */
    public JavaHeap(VmStructs structs, Flags flags, boolean allClasses) {
        this.structs = structs;
        this.memory = allClasses ? new PageCache(structs.reader()) : PageCache.small(structs.reader());
        this.metadata = new Metadata(structs, memory);

        narrow = flags.on("UseCompressedOops");
        narrowBase = metadata.word(
                0,
                metadata.either(
                        "CompressedOops::_base", "CompressedOops::_narrow_oop._base", "Universe::_narrow_oop._base"));
        narrowShift = metadata.int32(
                0,
                metadata.either(
                        "CompressedOops::_shift",
                        "CompressedOops::_narrow_oop._shift",
                        "Universe::_narrow_oop._shift"));
        compact = flags.on("UseCompactObjectHeaders");
        // JDK 27 has no such flag, and always compresses them.
        narrowClass = !flags.text("UseCompressedClassPointers").equals("false");
        classBase = metadata.word(
                0,
                metadata.either(
                        "CompressedKlassPointers::_base",
                        "CompressedKlassPointers::_narrow_klass._base",
                        "Universe::_narrow_klass._base"));
        classShift = metadata.int32(
                0,
                metadata.either(
                        "CompressedKlassPointers::_shift",
                        "CompressedKlassPointers::_narrow_klass._shift",
                        "Universe::_narrow_klass._shift"));
        alignment = Math.max(
                8,
                Objects.requireNonNullElse(flags.size("ObjectAlignmentInBytes"), 8L)
                        .intValue());
        mirrorClass = metadata.int32(0, "java_lang_Class::_klass_offset");
        mirrorSize = metadata.int32(0, "java_lang_Class::_oop_size_offset");
        collector = metadata.word(0, "Universe::_collectedHeap");
        zgc = flags.on("UseZGC") ? new ZgcReferences(structs, memory, metadata, flags, collector) : null;
        long reserved = structs.address(collector, "CollectedHeap::_reserved");
        start = zgc != null ? Pages.PAGE : metadata.word(reserved, "MemRegion::_start");
        end = zgc != null
                ? AddressMap.END
                : Math.min(AddressMap.END, start + 8 * metadata.word(reserved, "MemRegion::_word_size"));
        classes = new ClassTable(structs, memory, metadata, this::mirroredAt, allClasses);
    }

    private long mirroredAt(long slot) {
        // The class may be newer than our copy of these pages.
        memory.forget(slot);
        long mirror = root(slot);
        memory.forget(mirror + mirrorClass);
        return contains(mirror) ? memory.word(mirror + mirrorClass) : 0;
    }

    public PageCache memory() {
        return memory;
    }

    public ClassTable classes() {
        return classes;
    }

    VmStructs structs() {
        return structs;
    }

    Metadata metadata() {
        return metadata;
    }

    /** The address of HotSpot's {@code CollectedHeap}. */
    long collector() {
        return collector;
    }

    /** No two objects start within this many low bits of an address. */
    public int spacingBits() {
        return compact ? 3 : 4;
    }

    public int referenceSize() {
        return narrow ? Integer.BYTES : Long.BYTES;
    }

    /** Whether an object could start here. */
    public boolean contains(long address) {
        return address >= start && address < end && (address & 7) == 0;
    }

    /** The reference in a field or an element, which is 0 for null. */
    public long reference(long slot) {
        return narrow ? widen(memory.int32(slot)) : uncoloured(memory.word(slot));
    }

    /** The reference in one of the JVM's own slots, which are never compressed. */
    public long root(long slot) {
        return slot == 0 ? 0 : uncoloured(memory.word(slot));
    }

    private long widen(int reference) {
        return reference == 0 ? 0 : narrowBase + (Integer.toUnsignedLong(reference) << narrowShift);
    }

    private long uncoloured(long reference) {
        return zgc == null ? reference : zgc.address(reference);
    }

    /** Whether its references can be followed with no help from the JVM. The ZGC of JDK 11 does not say where it has moved objects to. */
    public boolean isSelfContained() {
        return zgc == null || zgc.forwards();
    }

    /** Gives each address in the heap that a word of a stack could stand for. */
    public void readings(long word, LongConsumer address) {
        boolean plainOnStacks = zgc != null && zgc.isGenerational();
        offer(plainOnStacks ? word : uncoloured(word), address);
        if (narrow && !contains(word)) {
            offer(widen((int) word), address);
            offer(widen((int) (word >>> 32)), address);
        } else if (zgc != null && plainOnStacks) {
            offer(uncoloured(word), address);
            // The page that it has left may be unmapped by now.
            if (contains(word) && word >>> Integer.SIZE != 0) {
                zgc.movedSince(word, moved -> offer(moved, address));
            }
        }
    }

    /** Whether a word is a whole address outside the heap. Half of one often passes for a compressed reference. */
    public boolean isNativeAddress(long word) {
        return word >>> 32 != 0
                && !contains(word)
                && structs.reader().space().at(word) != null
                && memory.resident(word);
    }

    private void offer(long address, LongConsumer action) {
        if (contains(address) && (zgc == null || inZgcHeap(address))) {
            action.accept(address);
        }
    }

    private boolean inZgcHeap(long address) {
        Mapping mapping = structs.reader().space().at(address);
        return mapping != null && mapping.zgcHeap();
    }

    /** Where the collector has copied an object to, or its own address. */
    public long forwardee(long object) {
        return (memory.int32(object) & FORWARDED) == FORWARDED ? memory.word(object) & ~7L : object;
    }

    /** Null if there is no object at this address. */
    public @Nullable JavaClass classOf(long object) {
        if (!narrowClass) {
            return classes.at(memory.word(object + 8));
        }
        long number = compact
                ? memory.word(object) >>> COMPACT_CLASS_SHIFT
                : Integer.toUnsignedLong(memory.int32(object + 8));
        return number == 0 ? null : classes.at(classBase + (number << classShift));
    }

    /** It is negative only if this is no array. */
    public int length(long array) {
        return memory.int32(array + (compact ? 8 : narrowClass ? 12 : 16));
    }

    public long arraySize(JavaClass type, long length) {
        return aligned(type.headerSize() + (length << type.elementShift()));
    }

    public long aligned(long size) {
        return Sizes.alignUp(size, alignment);
    }

    /** The {@code Class} object, which also holds the static fields. */
    public long mirror(JavaClass type) {
        long mirror = root(classes.mirrorSlot(type.address()));
        return contains(mirror) ? forwardee(mirror) : mirror;
    }

    /** Null for a primitive type. */
    public @Nullable JavaClass mirrored(long mirror) {
        return classes.at(memory.word(mirror + mirrorClass));
    }

    public long mirrorSize(long mirror) {
        return 8L * memory.int32(mirror + mirrorSize);
    }

    /** The array of a class's strings and call sites, or 0. */
    public long constants(JavaClass type) {
        return root(classes.constantsSlot(type));
    }

    /** A field by its name, which is slow. The result is 0 if the object or the field is missing. */
    public long field(long object, String name) {
        JavaClass type = contains(object) ? classOf(object) : null;
        int offset = type == null ? 0 : classes.offset(type, name);
        long value = offset == 0 ? 0 : reference(object + offset);
        return contains(value) ? forwardee(value) : 0;
    }

    /** The one text that is read from a heap. It is empty if the object has moved. */
    String threadName(long thread) {
        long name = field(thread, "name");
        JavaClass string = name == 0 ? null : classOf(name);
        // Early updates of JDK 8 have the characters themselves.
        long array = string != null && string.isArray() ? name : field(name, "value");
        JavaClass type = array == 0 ? null : classOf(array);
        if (string == null || type == null || !type.isArray() || type.isObjectArray()) {
            return "";
        }
        boolean wide = type.elementShift() == 1 || memory.uint8(name + classes.offset(string, "coder")) == 1;
        long size = Math.max(0, Math.min(wide ? 2 * MAX_NAME : MAX_NAME, (long) length(array) << type.elementShift()));
        return new String(memory.bytes(array + type.headerSize(), (int) size), wide ? UTF_16LE : ISO_8859_1);
    }

    /** Reads past the cache. */
    public CollectorState collectorState() {
        long count = structs.address(collector, "CollectedHeap::_total_collections");
        long active = structs.address(
                collector, metadata.either("CollectedHeap::_is_stw_gc_active", "CollectedHeap::_is_gc_active"));
        memory.forget(count);
        memory.forget(active);
        if (zgc != null) {
            return new CollectorState(
                    memory.uint8(active) != 0, memory.int32(count), zgc.colours() + ((long) memory.int32(count) << 48));
        }
        // The count of full collections is not exported, and has always come next.
        return new CollectorState(memory.uint8(active) != 0, memory.int32(count), memory.int32(count + Integer.BYTES));
    }
}
