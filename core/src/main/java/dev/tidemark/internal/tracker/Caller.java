package dev.tidemark.internal.tracker;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.FileNames;
import dev.tidemark.internal.linux.ProcessGroup;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A stack that has taken something that is judged apart from the stacks of malloc, and still has it.
 *
 * @param site its row in the state
 * @param place the folder of its files, or the name of its processes. It is empty until {@link #byPlace} has been called
 * @param bytes for buffers, an estimate from {@code count} samples
 * @param frames leaf first
 * @param keys where its mappings start, or the ids of its processes
 */
public record Caller(Taken taken, int site, String place, long bytes, long count, List<Frame> frames, List<Long> keys) {
    public Caller {
        frames = List.copyOf(frames);
        keys = List.copyOf(keys);
    }

    public enum Taken {
        BUFFERS,
        FILES,
        PROCESSES,
        /** Malloc that the JVM took for a part of its own. The state has this and the next two among the stacks of malloc. */
        JVM_PART,
        /** Malloc that the JVM took as it started a thread. */
        THREADS,
        /** Malloc that the JVM took as it defined a class. */
        CLASSES
    }

    /** One mapping or one process. */
    public record Item(String place, long bytes) {}

    /** One for each place, with those of its keys that {@code find} still knows. */
    public Stream<Caller> byPlace(LongFunction<Stream<Item>> find) {
        return keys.stream()
                .flatMap(key -> find.apply(key))
                .collect(Collectors.groupingBy(Item::place, TreeMap::new, Collectors.summarizingLong(Item::bytes)))
                .entrySet()
                .stream()
                .map(sum -> new Caller(
                        taken,
                        site,
                        sum.getKey(),
                        sum.getValue().getSum(),
                        sum.getValue().getCount(),
                        frames,
                        List.of()));
    }

    /** Gives mappings their folders and processes their names, and leaves out those that are gone. */
    public static List<Caller> placed(
            List<Caller> callers, AddressSpace space, Map<Long, List<ProcessGroup>> children) {
        return callers.stream()
                .flatMap(caller -> switch (caller.taken) {
                    case BUFFERS, JVM_PART, THREADS, CLASSES -> Stream.of(caller);
                    case FILES ->
                        caller.byPlace(start -> Stream.ofNullable(space.at(start))
                                .filter(Mapping::file)
                                .map(mapping -> new Item(
                                        Names.pattern(FileNames.folder(mapping.path())),
                                        mapping.start() == start ? mapping.rss() : 0)));
                    case PROCESSES ->
                        caller.byPlace(pid -> children.getOrDefault(pid, List.of()).stream()
                                .map(child -> new Item(child.name(), child.bytes())));
                })
                .toList();
    }
}
