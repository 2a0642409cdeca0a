package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import dev.tidemark.internal.tracker.Frame;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the piece of generated code that an address is in, and the Java frames that a compiled frame stands for. */
final class CodeCache {
    private static final int MAX_CODE_HEAPS = 16;
    private static final int FREE_SEGMENT = 0xff;
    private static final int MAX_INLINED = 64;
    private static final int MAX_BLOBS = 1_000_000;

    private final VmStructs structs;
    private final PageCache memory;
    private final Metadata metadata;
    private final List<Long> codeHeaps = new ArrayList<>();
    private final Map<Long, String> kinds = new HashMap<>();

    CodeCache(JavaHeap heap) {
        this.structs = heap.structs();
        this.memory = heap.memory();
        this.metadata = heap.metadata();
        if (structs.has("CodeCache::_heap")) {
            codeHeaps.add(metadata.word(0, "CodeCache::_heap"));
        }
        long array = metadata.word(0, "CodeCache::_heaps");
        for (int i = 0; i < Math.min(MAX_CODE_HEAPS, memory.int32(array)); i++) {
            codeHeaps.add(memory.word(metadata.word(array, "GrowableArray<int>::_data") + 8L * i));
        }
    }

    /** A code heap has a byte for each of its segments, which says how far back to go to get nearer the start of the blob. */
    long blobAt(long pc) {
        for (long heap : codeHeaps) {
            long space = structs.address(heap, "CodeHeap::_memory");
            long low = metadata.word(space, "VirtualSpace::_low");
            if (pc >= low && pc < metadata.word(space, "VirtualSpace::_high")) {
                long map = metadata.word(structs.address(heap, "CodeHeap::_segmap"), "VirtualSpace::_low");
                int shift = metadata.int32(heap, "CodeHeap::_log2_segment_size");
                long segment = (pc - low) >> shift;
                for (int back = memory.uint8(map + segment); back != 0; back = memory.uint8(map + segment)) {
                    if (back == FREE_SEGMENT || back > segment) {
                        return 0;
                    }
                    segment -= back;
                }
                return low + (segment << shift) + structs.size("HeapBlock");
            }
        }
        return 0;
    }

    /** The methods that have compiled code of at least this size. A block of a code heap starts with its number of segments. */
    Set<Long> methodsFrom(long leastSize) {
        Set<Long> methods = new HashSet<>();
        for (long heap : codeHeaps) {
            long space = structs.address(heap, "CodeHeap::_memory");
            int shift = metadata.int32(heap, "CodeHeap::_log2_segment_size");
            long end = metadata.word(space, "VirtualSpace::_high");
            long block = metadata.word(space, "VirtualSpace::_low");
            for (int i = 0; i < MAX_BLOBS && block < end && memory.int32(block) > 0; i++) {
                long size = (long) memory.int32(block) << shift;
                long blob = block + structs.size("HeapBlock");
                if (size >= leastSize && blobAt(blob) == blob && kind(blob).equals("nmethod")) {
                    methods.add(method(blob));
                }
                block += size;
            }
        }
        return methods;
    }

    /** HotSpot's own name for what a blob is, such as {@code Interpreter} or {@code nmethod}. */
    String kind(long blob) {
        return kinds.computeIfAbsent(metadata.word(blob, "CodeBlob::_name"), structs.reader()::string);
    }

    long method(long blob) {
        return metadata.word(blob, metadata.either("nmethod::_method", "CompiledMethod::_method"));
    }

    /**
     * The frames at a return address in a compiled method, with those that were inlined, leaf first. This reads JDK 21 and
     * later. JDK 23 moved most of the compiler's notes out of the blob, and JDK 25 the rest.
     */
    List<Frame> frames(long blob, long pc) {
        boolean apart = structs.has("nmethod::_immutable_data");
        long base = apart ? metadata.word(blob, "nmethod::_immutable_data") : blob;
        long scopes = structs.has("nmethod::_scopes_data_offset")
                ? base + offset(blob, "nmethod::_scopes_data_offset")
                : metadata.word(blob, "CompiledMethod::_scopes_data_begin");
        long methods = structs.has("nmethod::_metadata_offset")
                ? blob
                        + (apart ? offset(blob, "CodeBlob::_data_offset") : 0)
                        + offset(blob, "nmethod::_metadata_offset")
                : metadata.word(blob, "CodeBlob::_mutable_data") + offset(blob, "CodeBlob::_relocation_size");
        long code = structs.has("CodeBlob::_code_offset")
                ? blob + offset(blob, "CodeBlob::_code_offset")
                : metadata.word(blob, "CodeBlob::_code_begin");
        int scope = scopeAt(
                pc - code,
                base + offset(blob, "nmethod::_scopes_pcs_offset"),
                apart ? scopes : blob + offset(blob, "nmethod::_dependencies_offset"));
        List<Frame> frames = new ArrayList<>();
        long method = 0;
        while (scope > 0 && frames.size() < MAX_INLINED) {
            Unsigned5 numbers = new Unsigned5(memory, scopes + scope);
            scope = numbers.next();
            method = memory.word(methods + 8L * (numbers.next() - 1));
            frames.add(metadata.frame(method, numbers.next() - 1));
        }
        // Scopes that do not end in the blob's own method were misread.
        return method == method(blob) ? frames : List.of(metadata.frame(method(blob), -1));
    }

    private long offset(long blob, String field) {
        return metadata.int32(blob, field) & (structs.isShort(field) ? 0xffff : -1);
    }

    private int scopeAt(long wanted, long from, long to) {
        long size = Math.max(1, structs.size("PcDesc"));
        for (long low = 0, high = (to - from) / size; low < high; ) {
            long middle = (low + high) >>> 1;
            int offset = metadata.int32(from + middle * size, "PcDesc::_pc_offset");
            if (offset == wanted) {
                return metadata.int32(from + middle * size, "PcDesc::_scope_decode_offset");
            }
            low = offset < wanted ? middle + 1 : low;
            high = offset < wanted ? high : middle;
        }
        return 0;
    }
}
