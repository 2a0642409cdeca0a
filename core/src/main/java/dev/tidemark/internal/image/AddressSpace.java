package dev.tidemark.internal.image;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A process's mappings in address order, none overlapping. */
public record AddressSpace(List<Mapping> mappings) {
    public AddressSpace {
        mappings = List.copyOf(mappings);
    }

    /** The index of the first mapping that ends above {@code address}, or the number of mappings. */
    int indexFrom(long address) {
        int low = 0;
        int high = mappings.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (mappings.get(middle).end() > address) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

    public @Nullable Mapping at(long address) {
        int index = indexFrom(address);
        return index < mappings.size() && mappings.get(index).start() <= address ? mappings.get(index) : null;
    }

    /** The mappings that overlap a range. */
    public List<Mapping> between(long start, long end) {
        if (end <= start) {
            return List.of();
        }
        int last = indexFrom(end - 1);
        boolean touches = last < mappings.size() && mappings.get(last).start() < end;
        return mappings.subList(indexFrom(start), touches ? last + 1 : last);
    }

    /** Whether a range is mapped without a hole, by mappings that all pass the test. */
    public boolean covered(long start, long end, Predicate<Mapping> test) {
        long next = start;
        for (Mapping mapping : between(start, end)) {
            if (mapping.start() > next || !test.test(mapping)) {
                return false;
            }
            next = mapping.end();
        }
        return end > start && next >= end;
    }

    /** The bytes of a range that are accessible, which is what HotSpot calls committed. */
    public long committed(long start, long end) {
        long bytes = 0;
        for (Mapping mapping : between(start, end)) {
            if (!mapping.inaccessible()) {
                bytes += Math.min(end, mapping.end()) - Math.max(start, mapping.start());
            }
        }
        return bytes;
    }

    public Optional<Mapping> first(Predicate<Mapping> test) {
        return mappings.stream().filter(test).findFirst();
    }
}
