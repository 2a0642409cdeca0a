package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Divides the stack of a thread that is not running Java code into its Java frames. */
final class JavaFrames {
    private static final int MAX_FRAMES = 100_000;
    static final boolean ARM = System.getProperty("os.arch", "").equals("aarch64");

    // These are in words from a frame's pointer.
    private static final int SENDER_SP = -1;
    private static final int LAST_SP = -2;
    private static final int METHOD = -3;
    private static final int CALL_WRAPPER = ARM ? -8 : -6;

    private final VmStructs structs;
    private final PageCache memory;
    private final Metadata metadata;
    private final CodeCache code;

    private final Map<Long, String> methods = new HashMap<>();

    private record Registers(long pc, long sp, long fp) {}

    JavaFrames(JavaHeap heap) {
        this.structs = heap.structs();
        this.memory = heap.memory();
        this.metadata = heap.metadata();
        this.code = new CodeCache(heap);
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
        String callee = "";
        while (at.sp != 0 && at.sp < base) {
            long pc = at.pc & (AddressMap.END - 1);
            long blob = code.blobAt(pc);
            String kind = code.kind(blob);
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
                method = kind.endsWith("nmethod") ? code.method(blob) : 0;
                caller = new Registers(slot(end, -1), end, slot(end, -2));
            }
            if (end <= at.sp || end > base || (caller.sp != 0 && caller.sp < end) || frames.size() >= MAX_FRAMES) {
                frames.add(new ThreadRoots.StackRange(at.sp, base, ""));
                break;
            }
            String name = methods.computeIfAbsent(method, metadata::methodName);
            long start = kind.equals("Interpreter") && !frames.isEmpty() ? endOfCallee(at) : at.sp;
            if (start > at.sp) {
                frames.add(new ThreadRoots.StackRange(at.sp, start, callee));
            }
            frames.add(new ThreadRoots.StackRange(start, end, name));
            callee = name;
            // Compiled code may keep a variable in the frame pointer's register, which its callee saves.
            if (savedRegister != 0) {
                frames.add(new ThreadRoots.StackRange(savedRegister, savedRegister + Long.BYTES, name));
            }
            savedRegister = entry ? 0 : kind.equals("Interpreter") ? at.fp : end - 2 * Long.BYTES;
            at = caller;
        }
        return frames;
    }

    /**
     * An interpreted frame records where it ended when it made its call. Below that, a callee that was compiled in the middle of a loop
     * leaves a copy of its first variable. Newer JDKs record a number of words from the frame's pointer, and older ones an address.
     */
    private long endOfCallee(Registers interpreted) {
        long recorded = slot(interpreted.fp, LAST_SP);
        long address = recorded < 0 ? interpreted.fp + 8 * recorded : recorded;
        return address > interpreted.sp && address < interpreted.fp ? address : interpreted.sp;
    }

    private Registers registers(long anchor) {
        long sp = metadata.word(anchor, "JavaFrameAnchor::_last_Java_sp");
        long pc = metadata.word(anchor, "JavaFrameAnchor::_last_Java_pc");
        return new Registers(pc != 0 ? pc : slot(sp, -1), sp, metadata.word(anchor, "JavaFrameAnchor::_last_Java_fp"));
    }
}
