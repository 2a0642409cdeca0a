package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaField;
import java.util.List;
import java.util.Map;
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
    /** Whether it has a key and a value, which makes it an entry of the collections in its own package. */
    final boolean keyAndValue;
    /** Whether it has the head of a chain of nodes. */
    final boolean linked;
    /** The offset of the field that is null until a finalizer has been put in its queue, or 0. */
    final int enqueued;

    private final int packageLength;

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
    record Fields(
            List<JavaField> references,
            List<Step> steps,
            List<JavaField> links,
            List<JavaField> longs,
            Map<String, JavaField> byName) {}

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
        this.packageLength = type.name().lastIndexOf('.') + 1;
        this.keyAndValue = fields.byName.containsKey("key") && fields.byName.containsKey("value");
        this.linked = fields.byName.containsKey("head") || fields.byName.containsKey("first");
        JavaField next = type.name().equals("java.lang.ref.Finalizer")
                ? fields.links.stream()
                        .filter(field -> field.name().equals("next"))
                        .reduce((own, inherited) -> inherited)
                        .orElse(null)
                : null;
        this.enqueued = next == null ? 0 : next.offset();
        this.references = offsets(fields.references);
        this.steps = fields.steps.toArray(Step[]::new);
        this.links = offsets(fields.links);
        this.longs = offsets(fields.longs);
        this.slice = slice;
        this.special = special;
    }

    /** Whether it is a class of a collection's own making. */
    boolean isPartOf(NodeType collection, boolean element) {
        if (entry || (!element && type.kept() == null && (type.collection() || type.origin() == Origin.JDK))) {
            return true;
        } else if (keyAndValue) {
            return packageLength > 0 && collection.name().regionMatches(0, type.name(), 0, packageLength);
        }
        int nested = element ? -1 : type.name().indexOf('$');
        return nested > 0 && collection.name().regionMatches(0, type.name(), 0, nested);
    }

    private static int[] offsets(List<JavaField> fields) {
        return fields.stream().mapToInt(JavaField::offset).toArray();
    }
}
