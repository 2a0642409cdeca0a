package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.runtime.hotspot.heap.Classes;
import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaField;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out a class's shape when its first instance is met. All that the walk knows of particular classes and fields is here. */
final class Shapes {
    private static final String REFERENCE = "java.lang.ref.Reference";

    private static final String THREAD = "java.lang.Thread";
    private static final String THREAD_LOCAL_MAP = "java.lang.ThreadLocal$ThreadLocalMap";

    /** A class has the kind of the nearest of these among itself and its superclasses. */
    private static final Map<String, Shape.Kind> KINDS = Map.of(
            "java.lang.Class",
            Shape.Kind.CLASS,
            THREAD,
            Shape.Kind.THREAD,
            "jdk.internal.vm.StackChunk",
            Shape.Kind.STACK_CHUNK,
            "java.lang.ref.SoftReference",
            Shape.Kind.SOFT,
            "java.lang.ref.WeakReference",
            Shape.Kind.WEAK,
            THREAD_LOCAL_MAP + "$Entry",
            Shape.Kind.THREAD_LOCAL_ENTRY,
            "java.lang.ref.PhantomReference",
            Shape.Kind.CLEANER,
            "java.lang.ref.FinalReference",
            Shape.Kind.CLEANER);

    /** The first is the collector's own, and the second lists live threads, which are roots. */
    private static final Set<String> NOT_FOLLOWED = Set.of(REFERENCE + ".discovered", "java.lang.ThreadGroup.threads");

    /** A JVM that walks itself has the address of every block in these. The Java agent has its samples of buffers in the second. */
    private static final List<String> OWN_TABLES = List.of(
            Shapes.class.getPackageName(),
            SampledBuffers.PACKAGE,
            BlockIndex.class.getName(),
            AddressSet.class.getName(),
            Claims.class.getName(),
            Mapping.class.getName());

    private static final Set<String> COLLECTIONS = Set.of("java.util.Collection", "java.util.Map");
    private static final Pattern ENTRY = Pattern.compile(".*\\$\\w*(?:Node|Entry|Segment|Bin|Index|Cell)");
    private static final Set<String> LINKS = Set.of("next", "prev", "previous", "list", "node", "queue");

    // The buffers of the JDK and of libraries use much the same names. The first that a class has is taken.
    private static final List<String> ADDRESSES =
            List.of("memoryAddress", "address", "addr", "addressOffset", "min", "peer");
    private static final List<String> LENGTHS = List.of("maxLength", "capacity", "length", "size", "byteSize");
    private static final List<String> SOURCES = List.of("memory", "chunk");

    private final Classes classes;
    private final PathTree tree;
    private final Map<JavaClass, List<JavaField>> ofSuperclasses = new HashMap<>();
    private @Nullable Shape[] shapes = new Shape[0];

    Shapes(Classes classes, PathTree tree) {
        this.classes = classes;
        this.tree = tree;
    }

    Shape of(JavaClass type) {
        if (type.index() >= shapes.length) {
            shapes = Arrays.copyOf(shapes, 2 * type.index() + 1);
        }
        Shape shape = shapes[type.index()];
        if (shape == null) {
            shape = make(type);
            shapes[type.index()] = shape;
        }
        return shape;
    }

    /** The shape of one class, for a source that has a view of its own for each. */
    static Shape of(Classes classes, PathTree tree, JavaClass type) {
        return new Shapes(classes, tree).make(type);
    }

    Stream<Shape> all() {
        return Stream.of(shapes).filter(Objects::nonNull);
    }

    /** The classes that have most of the reachable bytes. */
    static List<Holders.ClassTotal> totals(Stream<Shape> shapes) {
        Map<String, Holders.ClassTotal> byName = new HashMap<>();
        shapes.filter(shape -> shape.count > 0)
                .forEach(shape -> byName.merge(
                        shape.type.name(),
                        new Holders.ClassTotal(shape.type.name(), shape.count, shape.bytes),
                        (one, other) -> new Holders.ClassTotal(
                                one.name(), one.count() + other.count(), one.bytes() + other.bytes())));
        return byName.values().stream()
                .sorted(Comparator.comparingLong(total -> -total.bytes()))
                .limit(Holders.MAX_CLASSES)
                .toList();
    }

    private Shape make(JavaClass type) {
        List<JavaClass> lineage = type.isArray() || OWN_TABLES.stream().anyMatch(type.name()::startsWith)
                ? List.of()
                : classes.lineage(type);
        List<String> names = lineage.stream().map(JavaClass::name).toList();
        Shape.Kind kind = type.isArray()
                ? ofArray(type)
                : names.stream()
                        .filter(KINDS::containsKey)
                        .map(KINDS::get)
                        .findFirst()
                        .orElse(Shape.Kind.PLAIN);
        kind = kind == Shape.Kind.WEAK && hasOnlyAnAddress(type) ? Shape.Kind.CLEANER : kind;
        Map<String, JavaField> byName = new HashMap<>();
        Shape.Fields fields =
                new Shape.Fields(new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), byName);

        int special = 0;
        for (JavaClass owner : lineage) {
            for (JavaField field : owner.equals(type)
                    ? classes.instanceFields(type)
                    : ofSuperclasses.computeIfAbsent(owner, classes::instanceFields)) {
                String name = owner.name() + "." + field.name();
                byName.putIfAbsent(field.name(), field);
                if (name.equals(REFERENCE + ".referent") || name.equals(THREAD + ".eetop")) {
                    special = field.offset();
                } else if (field.isLong()) {
                    fields.longs().add(field);
                } else if (field.isReference() && kind == Shape.Kind.CLEANER && LINKS.contains(field.name())) {
                    fields.links().add(field);
                } else if (field.isReference() && !NOT_FOLLOWED.contains(name)) {
                    fields.references().add(field);
                    fields.steps().add(tree.step(name, field.signature().equals("Ljava/lang/Object;")));
                }
            }
        }
        Set<String> interfaces = classes.interfaces(type);
        boolean collection = type.isObjectArray()
                || type.name().equals(THREAD_LOCAL_MAP)
                || !Collections.disjoint(interfaces, COLLECTIONS);
        Holders.Kept kept = kind == Shape.Kind.THREAD
                ? Holders.Kept.THREADS
                : names.contains("java.lang.ClassLoader")
                        ? Holders.Kept.CLASS_LOADERS
                        : names.contains("java.lang.Process") ? Holders.Kept.PROCESSES : null;
        boolean evicts = lineage.stream()
                .limit(Math.max(0, names.indexOf("java.util.LinkedHashMap")))
                .anyMatch(subclass -> classes.declares(subclass, "removeEldestEntry"));
        NodeType nodeType = tree.classType(type.name(), collection, kept, evicts);
        boolean entry = nodeType.origin() != Origin.USER
                && (interfaces.contains("java.util.Map$Entry")
                        || ENTRY.matcher(type.name()).matches());
        return new Shape(type, nodeType, kind, entry, fields, slice(byName), special);
    }

    /** A weak reference with a long and no object of its own is somebody's cleaner. The entry of a weak cache has a value too. */
    private boolean hasOnlyAnAddress(JavaClass type) {
        List<JavaField> own = classes.instanceFields(type);
        return tree.origin(type.name()) != Origin.JDK
                && own.stream().anyMatch(JavaField::isLong)
                && own.stream().noneMatch(field -> field.isReference() && !LINKS.contains(field.name()));
    }

    private static Shape.Kind ofArray(JavaClass type) {
        return type.isObjectArray()
                ? Shape.Kind.OBJECT_ARRAY
                : type.name().equals("long[]") ? Shape.Kind.LONG_ARRAY : Shape.Kind.OTHER_ARRAY;
    }

    private static Shape.@Nullable Slice slice(Map<String, JavaField> fields) {
        JavaField address = first(fields, ADDRESSES, JavaField::isLong);
        JavaField length = first(
                fields, LENGTHS, field -> field.isLong() || field.signature().equals("I"));
        JavaField source = first(fields, SOURCES, JavaField::isReference);
        return address == null || length == null
                ? null
                : new Shape.Slice(
                        address.offset(), length.offset(), length.isLong(), source == null ? 0 : source.offset());
    }

    private static @Nullable JavaField first(
            Map<String, JavaField> fields, List<String> names, Predicate<JavaField> test) {
        for (String name : names) {
            JavaField field = fields.get(name);
            if (field != null && test.test(field)) {
                return field;
            }
        }
        return null;
    }
}
