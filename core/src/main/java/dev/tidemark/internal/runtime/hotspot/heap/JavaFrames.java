package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.runtime.hotspot.VmStructs;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Divides the stack of a thread that is not running Java code into its Java frames. */
final class JavaFrames {
    private static final int MAX_FRAMES = 100_000;
    private static final int MAX_CODE_HEAPS = 16;
    private static final int FREE_SEGMENT = 0xff;
    private static final boolean ARM = System.getProperty("os.arch", "").equals("aarch64");

    // These are in words from a frame's pointer.
    private static final int SENDER_SP = -1;
    private static final int METHOD = -3;
    private static final int CALL_WRAPPER = ARM ? -8 : -6;

    private final VmStructs structs;
    private final PageCache memory;
    private final Metadata metadata;
    private final List<Long> codeHeaps = new ArrayList<>();
    private final Map<Long, String> blobKinds = new HashMap<>();
    private final Map<Long, String> methods = new HashMap<>();

    private record Registers(long pc, long sp, long fp) {}

    JavaFrames(JavaHeap heap) {
        this.structs = heap.structs();
        this.memory = heap.memory();
        this.metadata = heap.metadata();
        if (structs.has("CodeCache::_heap")) {
            codeHeaps.add(metadata.word(0, "CodeCache::_heap"));
        }
        long array = metadata.word(0, "CodeCache::_heaps");
        for (int i = 0; i < Math.min(MAX_CODE_HEAPS, memory.int32(array)); i++) {
            codeHeaps.add(slot(metadata.word(array, "GrowableArray<int>::_data"), i));
        }
    }

    private long slot(long base, long index) {
        return memory.word(base + 8 * index);
    }

    /**
     * The frames from the anchor, where the thread last left Java code, up to the stack's base. The native frames between them are
     * left out, since they hold objects only by handles. What cannot be followed is one frame with no name.
     */
    List<ThreadRoots.StackRange> from(long anchor, long base) {
        List<ThreadRoots.StackRange> frames = new ArrayList<>();
        Registers at = registers(anchor);
        long savedRegister = 0;
        while (at.sp != 0 && at.sp < base) {
            long pc = at.pc & (AddressMap.END - 1);
            long blob = blobAt(pc);
            String kind = blobKinds.computeIfAbsent(metadata.word(blob, "CodeBlob::_name"), structs.reader()::string);
            boolean entry = pc == metadata.word(0, "StubRoutines::_call_stub_return_address");
            long end;
            long method = 0;
            Registers caller;
            if (entry) {
                end = at.fp;
                caller = registers(structs.address(slot(at.fp, CALL_WRAPPER), "JavaCallWrapper::_anchor"));
            } else if (kind.equals("Interpreter")) {
                end = slot(at.fp, SENDER_SP);
                method = slot(at.fp, METHOD);
                caller = new Registers(slot(at.fp, 1), end, slot(at.fp, 0));
            } else {
                end = at.sp + 8L * metadata.int32(blob, "CodeBlob::_frame_size");
                method = kind.endsWith("nmethod")
                        ? metadata.word(blob, metadata.either("nmethod::_method", "CompiledMethod::_method"))
                        : 0;
                caller = new Registers(slot(end, -1), end, slot(end, -2));
            }
            if (end <= at.sp || end > base || (caller.sp != 0 && caller.sp < end) || frames.size() >= MAX_FRAMES) {
                frames.add(new ThreadRoots.StackRange(at.sp, base, ""));
                break;
            }
            String name = methods.computeIfAbsent(method, metadata::methodName);
            frames.add(new ThreadRoots.StackRange(at.sp, end, name));
            // Compiled code may keep a variable in the frame pointer's register, which its callee saves.
            if (savedRegister != 0) {
                frames.add(new ThreadRoots.StackRange(savedRegister, savedRegister + Long.BYTES, name));
            }
            savedRegister = entry ? 0 : kind.equals("Interpreter") ? at.fp : end - 2 * Long.BYTES;
            at = caller;
        }
        return frames;
    }

    private Registers registers(long anchor) {
        long sp = metadata.word(anchor, "JavaFrameAnchor::_last_Java_sp");
        long pc = metadata.word(anchor, "JavaFrameAnchor::_last_Java_pc");
        return new Registers(pc != 0 ? pc : slot(sp, -1), sp, metadata.word(anchor, "JavaFrameAnchor::_last_Java_fp"));
    }

    /** A code heap has a byte for each of its segments, which says how far back to go to get nearer the start of the blob. */
    private long blobAt(long pc) {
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
}
