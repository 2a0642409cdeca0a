package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.base.LongIntMap;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The classes that a JVM has loaded, which is also the test of whether an address is that of a class. */
public final class ClassTable implements Classes {
    private static final int MAX_CLASSES = 2_000_000;
    private static final int MAX_DEPTH = 200;
    private static final int MAX_INTERFACES = 1_000;
    private static final int MAX_METHODS = 1_000;
    private static final int RECENT = 1024;

    /** Scala's and Kotlin's own families of functions and tuples have 23 members. */
    private static final int LEAST_GENERATED = 50;
    /** The compiler's own number for an anonymous class comes right after a dollar sign. */
    private static final Pattern NUMBERED = Pattern.compile("[^$\\d]\\d[^.]*$");

    private final VmStructs structs;
    private final PageCache memory;
    private final Metadata metadata;
    private final List<JavaClass> classes = new ArrayList<>();
    private final LongIntMap byAddress = new LongIntMap();
    private final @Nullable JavaClass[] recent = new JavaClass[RECENT];
    private final LongUnaryOperator mirrored;

    /**
     * Follows the hierarchy down from {@code Object}, which is the one list of classes that every JDK exports.
     *
     * @param mirrored gives the class of the {@code Class} object that a slot refers to
     * @param whole if false, the table starts empty and gains only the classes that are asked for
     */
    ClassTable(VmStructs structs, PageCache memory, Metadata metadata, LongUnaryOperator mirrored, boolean whole) {
        this.mirrored = mirrored;
        this.structs = structs;
        this.memory = memory;
        this.metadata = metadata;
        Deque<Long> waiting = new ArrayDeque<>(whole ? List.of(objectClass()) : List.<Long>of());
        while (!waiting.isEmpty() && classes.size() < MAX_CLASSES) {
            long klass = waiting.pop();
            if (klass != 0
                    && byAddress.get(klass) < 0
                    && memory.word(klass) != 0
                    && metadata.word(klass, "Klass::_name") != 0) {

                add(klass);
                waiting.push(metadata.word(klass, "Klass::_next_sibling"));
                waiting.push(metadata.word(klass, "Klass::_subklass"));
            }
        }
        foldGeneratedNames();
    }

    private long objectClass() {
        return metadata.word(
                0,
                metadata.either(
                        "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]",
                        "SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]"));
    }

    /** The classes that extend {@code Object}, add no field to it, and whose names pass a test. It reads the names of no others. */
    List<JavaClass> utilities(Predicate<String> name) {
        long link = structs.address(0, "Klass::_next_sibling");
        long layout = structs.address(0, "Klass::_layout_helper");
        int plain = memory.int32(objectClass() + layout);
        List<JavaClass> found = new ArrayList<>();
        long klass = metadata.word(objectClass(), "Klass::_subklass");
        for (int i = 0; klass != 0 && i < MAX_CLASSES; i++, klass = memory.word(klass + link)) {
            if (memory.int32(klass + layout) == plain
                    && name.test(metadata.symbol(metadata.word(klass, "Klass::_name")))) {
                Optional.ofNullable(at(klass)).ifPresent(found::add);
            }
        }
        return found;
    }

    /** Script engines and proxy makers number their classes. Each would otherwise be a holder too small to be seen. */
    private void foldGeneratedNames() {
        Map<String, List<JavaClass>> alike = classes.stream()
                .filter(type -> !type.name().startsWith("java.")
                        && NUMBERED.matcher(type.name()).find())
                .collect(Collectors.groupingBy(type -> patternOf(type.name())));
        alike.forEach((pattern, types) -> {
            if (types.stream().map(JavaClass::name).distinct().count() >= LEAST_GENERATED) {
                types.forEach(type ->
                        classes.set(type.index(), new JavaClass(type.index(), type.address(), pattern, type.layout())));
            }
        });
    }

    private static String patternOf(String name) {
        int simple = name.lastIndexOf('.') + 1;
        return name.substring(0, simple) + Names.pattern(name.substring(simple));
    }

    private JavaClass add(long klass) {
        JavaClass added = new JavaClass(
                classes.size(), klass, metadata.className(klass), metadata.int32(klass, "Klass::_layout_helper"));
        byAddress.put(klass, added.index());
        classes.add(added);
        return added;
    }

    /** Those that are known so far. */
    public List<JavaClass> all() {
        return List.copyOf(classes);
    }

    /** Null if there is no class at this address. One that was loaded since, or an array class that is in no list, is added to the table. */
    public @Nullable JavaClass at(long klass) {
        JavaClass last = recent[(int) (klass >>> 9) & (RECENT - 1)];
        return last != null && last.address() == klass ? last : lookUp(klass);
    }

    private @Nullable JavaClass lookUp(long klass) {
        int index = byAddress.get(klass);
        if (index >= 0) {
            recent[(int) (klass >>> 9) & (RECENT - 1)] = classes.get(index);
            return classes.get(index);
        }
        boolean real = klass != 0
                && (klass & 7) == 0
                && classes.size() < MAX_CLASSES
                && mirrored.applyAsLong(mirrorSlot(klass)) == klass;
        return real ? add(klass) : null;
    }

    @Override
    public List<JavaClass> lineage(JavaClass type) {
        List<JavaClass> lineage = new ArrayList<>();
        for (JavaClass next = type;
                next != null && lineage.size() < MAX_DEPTH;
                next = at(metadata.word(next.address(), "Klass::_super"))) {
            lineage.add(next);
        }
        return lineage;
    }

    @Override
    public Set<String> interfaces(JavaClass type) {
        Set<String> names = new HashSet<>();
        long array = type.isArray() ? 0 : metadata.word(type.address(), "InstanceKlass::_transitive_interfaces");
        for (int i = 0; i < Math.min(MAX_INTERFACES, memory.int32(array)); i++) {
            Optional.ofNullable(at(memory.word(array + 8 + 8L * i))).ifPresent(each -> names.add(each.name()));
        }
        return names;
    }

    @Override
    public boolean declares(JavaClass type, String method) {
        long array = type.isArray() ? 0 : metadata.word(type.address(), "InstanceKlass::_methods");
        return IntStream.range(0, Math.min(MAX_METHODS, memory.int32(array)))
                .anyMatch(i ->
                        metadata.methodName(memory.word(array + 8 + 8L * i)).endsWith("." + method));
    }

    @Override
    public List<JavaField> instanceFields(JavaClass type) {
        return type.isArray() ? List.of() : metadata.fields(type.address(), false);
    }

    public List<JavaField> staticFields(JavaClass type) {
        return type.isArray() ? List.of() : metadata.fields(type.address(), true);
    }

    /** The offset of an instance field of the JDK's, which may be inherited, or 0. */
    public int offset(JavaClass type, String field) {
        return lineage(type).stream()
                .filter(each -> each.name().startsWith("java.") || each.name().startsWith("jdk."))
                .flatMap(each -> instanceFields(each).stream())
                .filter(each -> each.name().equals(field))
                .mapToInt(JavaField::offset)
                .findFirst()
                .orElse(0);
    }

    /** Where the address of its {@code Class} object is kept. */
    long mirrorSlot(long klass) {
        long field = structs.address(klass, "Klass::_java_mirror");
        return usesHandles() ? memory.word(field) : field;
    }

    /** Where the address of the array of its strings and call sites is kept, or 0. */
    long constantsSlot(JavaClass type) {
        long pool = type.isArray() ? 0 : metadata.word(type.address(), "InstanceKlass::_constants");
        return usesHandles()
                ? metadata.word(metadata.word(pool, "ConstantPool::_cache"), "ConstantPoolCache::_resolved_references")
                : metadata.word(pool, "ConstantPool::_resolved_references");
    }

    private boolean usesHandles() {
        return structs.has("ConstantPoolCache::_resolved_references");
    }
}
