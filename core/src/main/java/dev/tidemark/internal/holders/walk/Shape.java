package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaField;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How the instances of one class are walked, and how many were reachable. */
final class Shape {
    final JavaClass javaClass;
    final NodeType type;
    final Kind kind;
    /** Strings and arrays of numbers, which are part of whatever has them in a field unless they are large. */
    final boolean value;
    /** Whether it is a node or an entry of some collection. */
    final boolean entry;

    final int[] references;
    final Step[] steps;
    /** The fields by which cleaners are chained to each other. */
    final int[] links;
    /** The fields that may hold an address. */
    final int[] longs;

    final @Nullable Slice slice;

    /** The offset of the one field that its kind needs: a reference's referent, or a thread's native structure. */
    final int special;

    long count;
    long bytes;
    boolean seen;

    enum Kind {
        PLAIN,
        OBJECT_ARRAY,
        LONG_ARRAY,
        OTHER_ARRAY,
        CLASS,
        THREAD,
        /** The frames of a virtual thread that is not running. */
        STACK_CHUNK,
        SOFT,
        WEAK,
        THREAD_LOCAL_ENTRY,
        /** A phantom reference or a finalizer, which is there to free something when its referent has died. */
        CLEANER
    }

    /**
     * The offsets of the fields by which an object stands for a range of native memory.
     *
     * @param source a reference that is null once the range has gone back to its pool, or 0
     */
    record Slice(int address, int length, boolean longLength, int source) {}

    /** The instance fields of a class, sorted by what they can lead to. */
    record Fields(List<JavaField> references, List<Step> steps, List<JavaField> links, List<JavaField> longs) {}

    Shape(
            JavaClass javaClass,
            NodeType type,
            Kind kind,
            boolean entry,
            Fields fields,
            @Nullable Slice slice,
            int special) {
        this.javaClass = javaClass;
        this.type = type;
        this.kind = kind;
        this.value = kind == Kind.LONG_ARRAY
                || kind == Kind.OTHER_ARRAY
                || type.name().equals("java.lang.String");
        this.entry = entry;
        this.references = offsets(fields.references);
        this.steps = fields.steps.toArray(Step[]::new);
        this.links = offsets(fields.links);
        this.longs = offsets(fields.longs);
        this.slice = slice;
        this.special = special;
    }

    private static int[] offsets(List<JavaField> fields) {
        return fields.stream().mapToInt(JavaField::offset).toArray();
    }
}
