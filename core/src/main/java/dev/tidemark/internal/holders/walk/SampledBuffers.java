package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.base.LongIntMap;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the pooled buffers that the Java agent has sampled among the objects of a walk. One that no root reaches was dropped. */
final class SampledBuffers {
    static final String PACKAGE = "dev.tidemark.agent.buffers.";
    private static final int MOST_SLOTS = 1 << 16;

    private final JavaHeap heap;
    private final @Nullable JavaClass samples;
    private final List<Sample> atFirst;
    private final LongIntMap byAddress = new LongIntMap();
    private final @Nullable Node[] reachedAt;

    /** The buffer is 0 once it has been collected. */
    private record Sample(long number, int site, long weight, long buffer) {}

    SampledBuffers(JavaHeap heap) {
        this.heap = heap;
        this.samples = heap.classes().all().stream()
                .filter(type -> type.name().equals(PACKAGE + "Samples"))
                .findFirst()
                .orElse(null);
        this.atFirst = read();
        this.reachedAt = new Node[atFirst.size()];
        for (int i = 0; i < atFirst.size(); i++) {
            if (atFirst.get(i).buffer != 0) {
                byAddress.put(atFirst.get(i).buffer, i);
            }
        }
    }

    private List<Sample> read() {
        long array = Stream.ofNullable(samples)
                .flatMapToLong(type -> heap.classes().staticFields(type).stream()
                        .filter(field -> field.name().equals("TABLE"))
                        .mapToLong(field -> heap.field(heap.reference(heap.mirror(type) + field.offset()), "array")))
                .findFirst()
                .orElse(0);
        JavaClass arrayType = array == 0 ? null : heap.classOf(array);
        List<Sample> found = new ArrayList<>();
        Map<String, Integer> offsets = new HashMap<>();
        for (int i = 0; arrayType != null && i < Math.min(MOST_SLOTS, heap.length(array)); i++) {
            long sample = heap.reference(array + arrayType.headerSize() + (long) i * heap.referenceSize());
            JavaClass type = heap.contains(sample) ? heap.classOf(sample) : null;
            if (type != null && type.name().equals(PACKAGE + "Samples$Sample")) {
                if (offsets.isEmpty()) {
                    heap.classes()
                            .lineage(type)
                            .forEach(owner -> heap.classes()
                                    .instanceFields(owner)
                                    .forEach(field -> offsets.put(field.name(), field.offset())));
                }
                PageCache memory = heap.memory();
                found.add(new Sample(
                        memory.word(sample + offsets.getOrDefault("number", 0)),
                        memory.int32(sample + offsets.getOrDefault("site", 0)),
                        memory.word(sample + offsets.getOrDefault("weight", 0)) & (AddressMap.END - 1),
                        heap.reference(sample + offsets.getOrDefault("referent", 0))));
            }
        }
        return found;
    }

    void visited(long object, Node node) {
        int index = atFirst.isEmpty() ? -1 : byAddress.get(object);
        if (index >= 0 && node.state == Holder.State.REACHABLE) {
            reachedAt[index] = node;
        }
    }

    /**
     * What became of the samples that were out for all of the walk. A buffer that was not reached counts as dropped only if the
     * collector has taken it, or if the walk was {@code whole} and the buffer did not move.
     */
    List<Holders.Lent> fates(boolean whole, Function<Node, String> rowOf) {
        if (atFirst.isEmpty()) {
            return List.of();
        }
        heap.memory().forget();
        Map<Long, Sample> now =
                read().stream().collect(Collectors.toMap(Sample::number, sample -> sample, (one, other) -> one));
        Map<List<Object>, Holders.Lent> sums = new LinkedHashMap<>();
        for (int i = 0; i < atFirst.size(); i++) {
            Sample sample = now.get(atFirst.get(i).number);
            Node node = reachedAt[i];
            if (sample != null
                    && (node != null
                            || sample.buffer == 0
                            || (whole && sample.buffer == atFirst.get(i).buffer && heap.contains(sample.buffer)))) {
                boolean dropped = node == null || sample.buffer == 0;
                String holder = node == null || dropped ? "" : rowOf.apply(node);
                sums.merge(
                        List.of(sample.site, dropped, holder),
                        new Holders.Lent(sample.site, dropped, holder, sample.weight, 1),
                        (one, other) -> new Holders.Lent(
                                one.site(), dropped, holder, one.bytes() + other.bytes(), one.samples() + 1));
            }
        }
        return List.copyOf(sums.values());
    }
}
