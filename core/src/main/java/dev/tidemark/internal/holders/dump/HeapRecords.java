package dev.tidemark.internal.holders.dump;

import dev.tidemark.internal.image.AddressMap;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.ToLongFunction;

/** Reads the roots, classes and objects of a dump. They have no lengths, so one that is not understood ends the reading. */
final class HeapRecords {
    static final int PRIMITIVE_ARRAY = 0x23;

    private static final int CLASS = 0x20;
    private static final int INSTANCE = 0x21;
    private static final int OBJECT_ARRAY = 0x22;
    private static final int BETWEEN_MARKS = 4_096;
    private static final int BYTES_PER_ROOT = 56;
    private static final int BYTES_PER_FIELD = 80;

    final DumpClasses classes = new DumpClasses();
    final ObjectGraph graph = new ObjectGraph();
    final List<HeapDump.Root> roots = new ArrayList<>();
    final Map<Long, ThreadRoot> threads = new LinkedHashMap<>();
    final NavigableMap<Long, Long> nativeBlocks = new TreeMap<>();
    /** Where in the file some objects are, by their places in the graph. */
    final NavigableMap<Long, Mark> marks = new TreeMap<>();

    private final HprofInput in;
    private final DumpNames names;
    private long fields;

    record ThreadRoot(long object, long stack) {}

    /** The start of a record, and the end of the segment that it is in. */
    record Mark(long position, long end) {}

    /** The file has something that no JVM writes. */
    static final class Damaged extends IOException {
        private static final long serialVersionUID = 1;
    }

    HeapRecords(HprofInput in, DumpNames names) {
        this.in = in;
        this.names = names;
    }

    /** Reads up to a position. Returns false if that would take more memory than {@code room}. */
    boolean read(long end, long room) throws IOException {
        for (int count = 0; in.position() < end; count++) {
            if (count % BETWEEN_MARKS == 0) {
                marks.put(graph.size(), new Mark(in.position(), end));
                if (!fits(room)) {
                    return false;
                }
            }
            int tag = in.u1();
            switch (tag) {
                case INSTANCE -> instance();
                case PRIMITIVE_ARRAY -> primitiveArray();
                case OBJECT_ARRAY -> {
                    if (!objectArray(room)) {
                        return false;
                    }
                }
                case CLASS -> {
                    loadedClass();
                    if (!fits(room)) {
                        return false;
                    }
                }
                default -> root(tag);
            }
        }
        return true;
    }

    /** Passes over one record. It is for a reader whose tables are thrown away. */
    void skip(int tag) throws IOException {
        switch (tag) {
            case INSTANCE -> instance();
            case OBJECT_ARRAY -> objectArray(Long.MAX_VALUE);
            case CLASS -> loadedClass();
            default -> root(tag);
        }
    }

    private boolean fits(long room) {
        long others = (long) BYTES_PER_ROOT * (roots.size() + 2L * threads.size() + nativeBlocks.size() + marks.size())
                + BYTES_PER_FIELD * fields;
        return graph.footprint() + others <= room
                && graph.size() < Numbers.MAX_SIZE
                && classes.all().size() < DumpClasses.MAX_CLASSES;
    }

    private void root(int tag) throws IOException {
        long object = in.id();
        switch (tag) {
            case 0x01 -> {
                in.id();
                roots.add(new HeapDump.Root(HeapDump.RootKind.JNI_GLOBAL, object, 0, 0));
            }
            case 0x02, 0x03 -> roots.add(new HeapDump.Root(HeapDump.RootKind.LOCAL, object, in.u4(), in.u4()));
            case 0x04, 0x06 -> roots.add(new HeapDump.Root(HeapDump.RootKind.LOCAL, object, in.u4(), Long.MAX_VALUE));
            case 0x05, 0x07, 0xff -> roots.add(new HeapDump.Root(HeapDump.RootKind.OTHER, object, 0, 0));
            case 0x08 -> threads.put(in.u4(), new ThreadRoot(object, in.u4()));
            default -> throw new Damaged();
        }
    }

    static int code(HprofInput in) throws IOException {
        int code = in.u1();
        if (code != DumpClass.OBJECT && (code >= DumpClass.SIZES.size() || DumpClass.SIZES.get(code) == 0)) {
            throw new Damaged();
        }
        return code;
    }

    private long value(int code) throws IOException {
        return switch (code == DumpClass.OBJECT ? in.idSize() : DumpClass.SIZES.get(code)) {
            case 1 -> in.u1();
            case 2 -> in.u2();
            case 4 -> in.u4();
            default -> in.u8();
        };
    }

    private void loadedClass() throws IOException {
        long id = in.id();
        String name = names.ofClass(id);
        in.skip(Integer.BYTES);
        long superclass = in.id();
        long loader = in.id();
        in.skip(4L * in.idSize() + Integer.BYTES);
        for (int left = in.u2(); left > 0; left--) {
            in.skip(Short.BYTES);
            value(code(in));
        }
        List<DumpClass.Static> statics = new ArrayList<>();
        for (int left = in.u2(); left > 0; left--) {
            long field = in.id();
            int code = code(in);
            long value = value(code);
            if (code == DumpClass.OBJECT && value != 0) {
                statics.add(new DumpClass.Static(names.text(field), value));
            } else if (name.endsWith(".misc.Unsafe") || name.endsWith(".misc.VM")) {
                classes.noteConstant(name, names.text(field), value);
            }
        }
        List<DumpClass.DumpField> declared = new ArrayList<>();
        for (int left = in.u2(); left > 0; left--) {
            declared.add(new DumpClass.DumpField(names.text(in.id()), code(in)));
        }
        fields += 4L + statics.size() + declared.size();
        if (ObjectGraph.isAddress(id)) {
            classes.add(id, name, superclass, loader, statics, declared);
        }
    }

    private void instance() throws IOException {
        long id = in.id();
        in.skip(Integer.BYTES);
        DumpClass type = classes.withId(in.id());
        long length = in.u4();
        if (type == null || type.isArray() || !ObjectGraph.isAddress(id)) {
            in.skip(length);
            return;
        }
        fields += type.codes == null ? classes.codes(type).length / 4 : 0;
        int[] codes = classes.codes(type);
        if (length != type.primitiveBytes + (long) type.references * in.idSize()) {
            throw new Damaged();
        }
        long[] ofBuffer = type.kept() > type.references ? new long[type.kept()] : null;
        Numbers numbers = graph.begin(id, type);
        for (int i = 0, slot = 0; i < codes.length; i++) {
            long value = codes[i] == DumpClass.OBJECT ? in.id() : value(codes[i]);
            if (codes[i] == DumpClass.OBJECT) {
                numbers.addReference(id, value);
            } else if (type.keeps[i]) {
                numbers.add(value);
            }
            if (ofBuffer != null && type.keeps[i]) {
                ofBuffer[slot++] = value;
            }
        }
        graph.end();
        if (ofBuffer != null && type.name.startsWith("java.nio.")) {
            directBuffer(type, ofBuffer);
        }
    }

    /** A slice has the buffer that it was cut from in {@code att}, and a mapped file has a descriptor. */
    private void directBuffer(DumpClass type, long[] values) {
        ToLongFunction<String> field = name -> type.slot(name) < 0 ? 0 : values[type.slot(name)];
        long address = field.applyAsLong("address");
        long capacity = field.applyAsLong("capacity");
        boolean own = field.applyAsLong("att") == 0 || field.applyAsLong("cleaner") != 0;
        if (own
                && field.applyAsLong("fd") == 0
                && address > 0
                && address < AddressMap.END
                && capacity > 0
                && capacity <= Integer.MAX_VALUE) {
            nativeBlocks.merge(address, capacity, Math::max);
        }
    }

    private boolean objectArray(long room) throws IOException {
        long id = in.id();
        in.skip(Integer.BYTES);
        long length = in.u4();
        DumpClass type = classes.withId(in.id());
        if (type == null || !type.hasReferences() || !ObjectGraph.isAddress(id)) {
            in.skip(length * in.idSize());
            return true;
        }
        Numbers numbers = graph.begin(id, type);
        numbers.add(length);
        for (long i = 1; i <= length; i++) {
            numbers.addReference(id, in.id());
            if (i % BETWEEN_MARKS == 0 && !fits(room)) {
                return false;
            }
        }
        graph.end();
        return true;
    }

    /** An array counts even if the file ends within it. */
    private void primitiveArray() throws IOException {
        long id = in.id();
        in.skip(Integer.BYTES);
        long length = in.u4();
        int code = code(in);
        if (code == DumpClass.OBJECT) {
            throw new Damaged();
        } else if (ObjectGraph.isAddress(id)) {
            graph.begin(id, classes.primitiveArray(code)).add(length);
            graph.end();
        }
        in.skip(length * DumpClass.SIZES.get(code));
    }
}
