package dev.tidemark.internal.holders.dump;

import dev.tidemark.internal.base.LongIntMap;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.runtime.hotspot.heap.Classes;
import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaField;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The classes of a dump. It has neither their interfaces nor the types of their fields, so those of the JDK's classes are taken
 * from the JDK that we run on, and those of others are guessed from names.
 */
public final class DumpClasses {
    static final int MAX_CLASSES = 2_000_000;

    private static final int MAX_DEPTH = 200;
    private static final int MAX_FIELDS = 65_535;
    private static final List<String> PRIMITIVES =
            List.of("", "", "", "", "boolean", "char", "float", "double", "byte", "short", "int", "long");
    /** The only numbers that are kept: where a buffer's native memory is, and how long. */
    private static final Set<String> RANGE_FIELDS =
            Set.of("address", "capacity", "memoryAddress", "maxLength", "addr", "length");

    private static final Set<String> UNTYPED =
            Set.of("key", "value", "val", "item", "element", "referent", "keyReference");
    private static final Pattern MAP_OR_LIST = Pattern.compile(
            "(?:scala|kotlin|clojure|com\\.google\\.common|it\\.unimi|gnu\\.trove|org\\.eclipse\\.collections)\\..*(?:Map|List|Set|Queue|Deque|Buffer|Vector)");

    private final List<DumpClass> all = new ArrayList<>();
    private final LongIntMap byId = new LongIntMap();
    private final Map<Integer, DumpClass> primitiveArrays = new HashMap<>();
    private int referenceSize = Integer.BYTES;
    private int arrayHeader = 16;
    private @Nullable Long maxDirect;

    void add(
            long id,
            String name,
            long superclass,
            long loader,
            List<DumpClass.Static> statics,
            List<DumpClass.DumpField> fields) {
        DumpClass added = new DumpClass(
                all.size(), id, name, superclass, loader, statics, fields, name.endsWith("[]") ? DumpClass.OBJECT : 0);
        all.add(added);
        byId.put(id, added.index);
    }

    DumpClass primitiveArray(int code) {
        return primitiveArrays.computeIfAbsent(code, key -> {
            all.add(new DumpClass(all.size(), 0, PRIMITIVES.get(code) + "[]", 0, 0, List.of(), List.of(), code));
            return all.get(all.size() - 1);
        });
    }

    /** A dump does not say how objects were laid out, but {@code Unsafe} has constants that do. */
    void noteConstant(String type, String field, long value) {
        if (type.endsWith(".misc.Unsafe") && field.equals("ARRAY_OBJECT_INDEX_SCALE") && (value == 4 || value == 8)) {
            referenceSize = (int) value;
        } else if (type.endsWith(".misc.Unsafe")
                && field.equals("ARRAY_BYTE_BASE_OFFSET")
                && value >= 12
                && value <= 24) {
            arrayHeader = (int) value;
        } else if (type.endsWith(".misc.VM") && field.equals("directMemory") && value > 0) {
            maxDirect = value;
        }
    }

    /** The cap on direct buffers, which is the size of the heap unless it was set. A dump has no better hint of that size. */
    public @Nullable Long maxDirect() {
        return maxDirect;
    }

    public long instanceSize(DumpClass type) {
        return Sizes.alignUp(
                Math.min(16, arrayHeader - Integer.BYTES)
                        + type.primitiveBytes
                        + (long) referenceSize * type.references,
                Long.BYTES);
    }

    public long arraySize(DumpClass type, long length) {
        return Sizes.alignUp(
                arrayHeader + length * (type.hasReferences() ? referenceSize : DumpClass.SIZES.get(type.element)),
                Long.BYTES);
    }

    public List<DumpClass> all() {
        return Collections.unmodifiableList(all);
    }

    public DumpClass get(int index) {
        return all.get(index);
    }

    public @Nullable DumpClass withId(long id) {
        int index = id == 0 ? -1 : byId.get(id);
        return index < 0 ? null : all.get(index);
    }

    /** The class and its superclasses, itself first. */
    private List<DumpClass> lineage(DumpClass type) {
        List<DumpClass> lineage = new ArrayList<>();
        for (DumpClass next = type; next != null && lineage.size() < MAX_DEPTH; next = withId(next.superclass)) {
            lineage.add(next);
        }
        return lineage;
    }

    public boolean extendsClass(DumpClass type, String name) {
        return lineage(type).stream().anyMatch(each -> each.name.equals(name));
    }

    private boolean isBuffer(DumpClass type) {
        return type.name.startsWith("java.nio.DirectByteBuffer")
                || (type.name.contains("netty.buffer.") && type.name.endsWith("Buf"))
                || type.name.endsWith(".ArrowBuf");
    }

    /** The codes of an instance's fields, in the order of the dump. */
    int[] codes(DumpClass type) {
        if (type.codes == null) {
            List<DumpClass.DumpField> fields = lineage(type).stream()
                    .flatMap(each -> each.fields.stream())
                    .limit(MAX_FIELDS)
                    .toList();
            List<String> names = new ArrayList<>();
            type.keeps = new boolean[fields.size()];
            for (int i = 0; i < fields.size(); i++) {
                DumpClass.DumpField field = fields.get(i);
                type.keeps[i] = keeps(type, field);
                type.references += field.code() == DumpClass.OBJECT ? 1 : 0;
                type.primitiveBytes += DumpClass.SIZES.get(field.code());
                if (type.keeps[i]) {
                    names.add(field.name());
                }
            }
            type.keptNames = names;
            type.codes = fields.stream().mapToInt(DumpClass.DumpField::code).toArray();
        }
        return type.codes;
    }

    private boolean keeps(DumpClass type, DumpClass.DumpField field) {
        return field.code() == DumpClass.OBJECT
                || (field.code() >= DumpClass.INT && isBuffer(type) && RANGE_FIELDS.contains(field.name()));
    }

    /** Whether each number that the graph has for an instance is a reference. */
    public BitSet referenceSlots(DumpClass type) {
        int[] codes = codes(type);
        BitSet slots = new BitSet();
        for (int i = 0, slot = 0; i < codes.length; i++) {
            if (type.keeps[i]) {
                slots.set(slot++, codes[i] == DumpClass.OBJECT);
            }
        }
        return slots;
    }

    /** A superclass's fields are in other slots in each of its subclasses, so each class has a view of its own. */
    public Classes viewOf(DumpClass instance) {
        Map<Integer, List<JavaField>> declared = new HashMap<>();
        int slot = 0;
        for (DumpClass owner : lineage(instance)) {
            List<JavaField> fields = new ArrayList<>();
            for (DumpClass.DumpField field : owner.fields) {
                if (keeps(instance, field) && slot < instance.kept()) {
                    fields.add(new JavaField(field.name(), signature(owner, field), ++slot));
                }
            }
            declared.putIfAbsent(owner.index, fields);
        }
        List<DumpClass> lineage = lineage(instance);
        return new Classes() {
            @Override
            public List<JavaClass> lineage(JavaClass type) {
                return lineage.stream().map(DumpClass::asJavaClass).toList();
            }

            @Override
            public Set<String> interfaces(JavaClass type) {
                return lineage.stream().flatMap(each -> interfacesOf(each.name)).collect(Collectors.toSet());
            }

            @Override
            public List<JavaField> instanceFields(JavaClass type) {
                return declared.getOrDefault(type.index(), List.of());
            }

            @Override
            public boolean declares(JavaClass type, String method) {
                return false;
            }
        };
    }

    private static Stream<String> interfacesOf(String name) {
        return MAP_OR_LIST.matcher(name).matches()
                ? Stream.of(Collection.class.getName())
                : ours(name).stream()
                        .flatMap(type -> Stream.of(Collection.class, Map.class, Map.Entry.class)
                                .filter(known -> known.isAssignableFrom(type)))
                        .map(Class::getName);
    }

    private static String signature(DumpClass owner, DumpClass.DumpField field) {
        if (field.code() != DumpClass.OBJECT) {
            return field.code() == DumpClass.LONG ? "J" : "I";
        }
        boolean untyped = ours(owner.name).stream()
                .flatMap(type -> Stream.of(type.getDeclaredFields()))
                .filter(each -> each.getName().equals(field.name()))
                .map(each -> each.getType() == Object.class)
                .findFirst()
                .orElse(UNTYPED.contains(field.name()));
        return untyped ? "Ljava/lang/Object;" : "L;";
    }

    /** The class is not initialized, so none of its code runs. */
    private static Optional<Class<?>> ours(String name) {
        return name.startsWith("java.")
                ? Optional.ofNullable(Class.forName(Object.class.getModule(), name))
                : Optional.empty();
    }
}
