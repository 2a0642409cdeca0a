package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaField;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The static fields of the classes. Those of a loader that is surely alive are roots. Those of any other count only once
 * something is seen to keep their class alive.
 */
final class Statics {
    static final Pattern BUILT_IN_LOADER =
            Pattern.compile("(?:jdk\\.internal\\.loader\\.ClassLoaders|sun\\.misc\\.Launcher)\\$\\w+");
    private static final int MAX_PARENTS = 100;

    /** It has what AWT must free when an object dies, in a table and not in the phantom references themselves. */
    private static final String DISPOSER_RECORDS = "sun.java2d.Disposer.records";

    private final JavaHeap heap;
    private final PathTree tree;
    private final NativeMarker natives;
    private final BitSet roots = new BitSet();
    private final BitSet repeated = new BitSet();
    private final Set<Long> rootLoaders = new HashSet<>();
    private final Map<Origin, List<StaticField>> byOrigin = new EnumMap<>(Origin.class);
    private final List<StaticField> ofCleaners = new ArrayList<>();
    private final Map<Long, Step> threadLocals = new HashMap<>();

    /** Where references go. */
    interface Follower {
        void reach(long object, Node from, Step step);
    }

    private record StaticField(JavaClass owner, int offset, boolean reference, Step step) {}

    /** The context loaders of the live {@code threads} are taken to be alive. */
    Statics(JavaHeap heap, PathTree tree, NativeMarker natives, List<Long> threads, Monitor monitor) {
        this.heap = heap;
        this.tree = tree;
        this.natives = natives;
        List<JavaClass> classes = heap.classes().all();
        int loaderOffset = classes.stream()
                .filter(type -> type.name().equals("java.lang.Class"))
                .findFirst()
                .map(type -> heap.classes().offset(type, "classLoader"))
                .orElse(0);
        long[] loaders = classes.stream()
                .mapToLong(heap::mirror)
                .map(mirror -> heap.contains(mirror) ? heap.reference(mirror + loaderOffset) : JavaHeap.STALE)
                .map(loader -> heap.contains(loader) ? heap.forwardee(loader) : loader)
                .toArray();
        findRootLoaders(classes, loaders, threads);
        for (JavaClass type : classes) {
            long loader = loaders[type.index()];
            if ((loader == 0 || rootLoaders.contains(loader)) && monitor.goesOn()) {
                roots.set(type.index());
                addRoots(type);
            }
        }
    }

    /**
     * A context loader is alive, but not a root if other loaders have the same classes. Then it may be one of many that have
     * leaked, and its statics should be shown under whatever keeps it.
     */
    private void findRootLoaders(List<JavaClass> classes, long[] loaders, List<Long> threads) {
        Map<String, Long> firstLoader = new HashMap<>();
        Set<String> twice = new HashSet<>();
        for (JavaClass type : classes) {
            Long first = firstLoader.putIfAbsent(type.name(), loaders[type.index()]);
            if (first != null && first != loaders[type.index()]) {
                twice.add(type.name());
            }
        }
        Map<Long, Integer> uniqueLessRepeated = new HashMap<>();
        for (JavaClass type : classes) {
            repeated.set(type.index(), twice.contains(type.name()));
            uniqueLessRepeated.merge(loaders[type.index()], repeated.get(type.index()) ? -1 : 1, Integer::sum);
        }
        for (long loader : uniqueLessRepeated.keySet()) {
            JavaClass type = heap.contains(loader) ? heap.classOf(loader) : null;
            if (type != null && BUILT_IN_LOADER.matcher(type.name()).matches()) {
                rootLoaders.add(loader);
            }
        }
        JavaClass threadClass = classes.stream()
                .filter(type -> type.name().equals("java.lang.Thread"))
                .findFirst()
                .orElse(null);
        int offset = threadClass == null ? 0 : heap.classes().offset(threadClass, "contextClassLoader");
        for (long first : threads.stream()
                .filter(heap::contains)
                .map(thread -> heap.reference(thread + offset))
                .distinct()
                .toList()) {
            long loader = first;
            for (int i = 0; i < MAX_PARENTS && heap.contains(loader); i++, loader = heap.field(loader, "parent")) {
                if (uniqueLessRepeated.getOrDefault(loader, 0) > 0) {
                    rootLoaders.add(loader);
                }
            }
        }
    }

    private void addRoots(JavaClass type) {
        long mirror = heap.mirror(type);
        Origin origin = null;
        for (JavaField field : heap.classes().staticFields(type)) {
            StaticField root = read(type, mirror, field);
            if (root != null) {
                origin = origin == null ? tree.origin(type.name()) : origin;
                (root.step.name().equals(DISPOSER_RECORDS)
                                ? ofCleaners
                                : byOrigin.computeIfAbsent(origin, key -> new ArrayList<>()))
                        .add(root);
            }
        }
    }

    /** Null unless the field leads somewhere. */
    private @Nullable StaticField read(JavaClass type, long mirror, JavaField field) {
        long value = field.isReference()
                ? heap.reference(mirror + field.offset())
                : field.isLong() ? heap.memory().word(mirror + field.offset()) : 0;
        if (value == 0) {
            return null;
        }
        Step step = tree.step(type.name() + "." + field.name(), false);
        if (field.signature().contains("ThreadLocal")) {
            threadLocals.putIfAbsent(value, step);
            tree.noteThreadLocal(step);
        }
        return new StaticField(type, field.offset(), field.isReference(), step);
    }

    boolean isRoot(JavaClass type) {
        return roots.get(type.index());
    }

    List<JavaClass> rootClasses() {
        return heap.classes().all().stream().filter(this::isRoot).toList();
    }

    Set<Long> rootLoaders() {
        return Collections.unmodifiableSet(rootLoaders);
    }

    /** The static field that has this {@code ThreadLocal}. */
    @Nullable
    Step threadLocal(long object) {
        return threadLocals.get(object);
    }

    void followRoots(Origin origin, Follower follower) {
        byOrigin.getOrDefault(origin, List.of())
                .forEach(field -> follow(field, tree.top(Holder.State.REACHABLE), follower));
    }

    /** What only these objects reach belongs to others that have died. */
    List<Long> tablesOfCleaners() {
        return ofCleaners.stream()
                .map(field -> heap.reference(heap.mirror(field.owner) + field.offset))
                .toList();
    }

    /** Follows the statics of a class whose object has just been reached at a node. */
    void followUnlessRoot(long mirror, Node node, Follower follower) {
        JavaClass type = heap.mirrored(mirror);
        if (type == null || isRoot(type)) {
            return;
        }
        boolean asRoots = !repeated.get(type.index()) && node.state == Holder.State.REACHABLE && !node.soft;
        for (JavaField field : heap.classes().staticFields(type)) {
            StaticField found = read(type, mirror, field);
            if (found != null) {
                follow(found, asRoots ? tree.top(node.state) : node, follower);
            }
        }
        follower.reach(heap.constants(type), node, tree.step("its constants", false));
    }

    /** The value is read again, since a collection may have moved it. */
    private void follow(StaticField field, Node from, Follower follower) {
        long slot = heap.mirror(field.owner) + field.offset;
        if (field.reference) {
            follower.reach(heap.reference(slot), from, field.step);
        } else if (natives.mayBeAddress(heap.memory().word(slot))) {
            Node node = tree.child(from, field.step, tree.type("native address"));
            node.count++;
            natives.claim(heap.memory().word(slot), node);
        }
    }
}
