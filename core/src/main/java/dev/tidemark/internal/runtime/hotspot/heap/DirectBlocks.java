package dev.tidemark.internal.runtime.hotspot.heap;

import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Finds the blocks of the direct buffers by the JDK's list of their cleaners, with no walk of the heap. */
public final class DirectBlocks {
    private static final int MAX_BUFFERS = 1 << 22;

    private DirectBlocks() {}

    /** Gives the start and the end of each. From JDK 26 the list is another, and there are none. */
    public static void each(JavaHeap heap, BiConsumer<Long, Long> range) {
        for (JavaClass type : heap.classes().all()) {
            if (type.name().equals("jdk.internal.ref.Cleaner") || type.name().equals("sun.misc.Cleaner")) {
                heap.classes().staticFields(type).stream()
                        .filter(field -> field.name().equals("first"))
                        .forEach(
                                first -> follow(heap, type, heap.reference(heap.mirror(type) + first.offset()), range));
            }
        }
    }

    private static void follow(JavaHeap heap, JavaClass cleaners, long first, BiConsumer<Long, Long> range) {
        Map<JavaClass, Map<String, JavaField>> fields = new HashMap<>();
        Function<JavaClass, Map<String, JavaField>> own = type -> fields.computeIfAbsent(
                type,
                key -> heap.classes().instanceFields(key).stream()
                        .collect(Collectors.toMap(JavaField::name, field -> field, (one, other) -> one)));
        JavaField next = own.apply(cleaners).get("next");
        JavaField task = own.apply(cleaners).get("thunk");
        long cleaner = first;
        for (int i = 0; i < MAX_BUFFERS && next != null && task != null && heap.contains(cleaner); i++) {
            long thunk = heap.reference(cleaner + task.offset());
            JavaClass type = heap.contains(thunk) ? heap.classOf(thunk) : null;
            Map<String, JavaField> block =
                    type != null && type.name().endsWith("DirectByteBuffer$Deallocator") ? own.apply(type) : Map.of();
            JavaField address = block.get("address");
            JavaField size = block.get("size");
            if (address != null && size != null) {
                long start = heap.memory().word(thunk + address.offset());
                range.accept(start, start + Math.min(1L << 32, heap.memory().word(thunk + size.offset())));
            }
            cleaner = heap.reference(cleaner + next.offset());
        }
    }
}
