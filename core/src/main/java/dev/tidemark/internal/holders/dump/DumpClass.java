package dev.tidemark.internal.holders.dump;

import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A class of a dump. */
public final class DumpClass {
    /** HPROF's codes for types. The others are those of {@link #SIZES}. */
    static final int OBJECT = 2;

    static final int CHAR = 5;

    static final int INT = 10;
    static final int LONG = 11;
    /** By code. A reference has the size of an id. */
    static final List<Integer> SIZES = List.of(0, 0, 0, 0, 1, 2, 4, 8, 1, 2, 4, 8);

    public final int index;
    public final long id;
    public final String name;
    public final long loader;
    public final List<Static> statics;

    final long superclass;
    final List<DumpField> fields;
    /** The code of an array's elements, or 0. */
    final int element;
    /** What follows is worked out at the first instance: all its fields as the dump has them, and which are kept. */
    int @Nullable [] codes;

    boolean[] keeps = new boolean[0];
    List<String> keptNames = List.of();
    int primitiveBytes;
    int references;

    record DumpField(String name, int code) {}

    /** A static field that refers to an object. */
    public record Static(String name, long object) {}

    DumpClass(
            int index,
            long id,
            String name,
            long superclass,
            long loader,
            List<Static> statics,
            List<DumpField> fields,
            int element) {
        this.index = index;
        this.id = id;
        this.name = name;
        this.superclass = superclass;
        this.loader = loader;
        this.statics = List.copyOf(statics);
        this.fields = List.copyOf(fields);
        this.element = element;
    }

    public boolean isArray() {
        return element != 0;
    }

    boolean hasReferences() {
        return element == OBJECT;
    }

    /** How many numbers the graph has for an instance. */
    public int kept() {
        return keptNames.size();
    }

    /** The place of a field among those numbers, or -1. */
    public int slot(String field) {
        return keptNames.indexOf(field);
    }

    /** The offset of each of its fields is its slot plus one, and only the kind of array is true of its layout. */
    public JavaClass asJavaClass() {
        return new JavaClass(index, id, name, hasReferences() ? Integer.MIN_VALUE : isArray() ? -1 << 30 : 0);
    }
}
