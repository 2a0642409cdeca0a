package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.tracker.Frame;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Groups the virtual threads that are not running by their stacks, which are objects in the heap. */
public final class WaitingThreads {
    private static final int MAX_DEPTH = 48;
    private static final int MAX_STACKS = 2_000;
    private static final int MAX_GROUPS = 20;
    // These are in words from an interpreted frame's pointer.
    private static final int SENDER_SP = -1;
    private static final int METHOD = -3;
    private static final List<Integer> BYTECODE = List.of(-7, -8, -9);

    private final JavaHeap heap;
    private final PageCache memory;
    private final StackChunks chunks;
    private final Map<Long, Code> codes = new HashMap<>();
    private final Map<String, Integer> offsets = new HashMap<>();
    private final Map<Long, Claims.Range> bytecodes = new HashMap<>();
    private final Map<List<Position>, Tally> stacks = new HashMap<>();
    private @Nullable CodeCache codeCache;

    /** The code at a return address. Its frames have a size unless it is the interpreter's. */
    private record Code(long blob, boolean interpreter, long frameSize) {}

    /** A blob and a return address, or a method and the index of a bytecode. */
    private record Position(boolean compiled, long code, long place) {}

    private record Tally(long count, long bytes) {
        Tally plus(Tally other) {
            return new Tally(count + other.count, bytes + other.bytes);
        }
    }

    /** The frames, leaf first, are empty if they could not be read. */
    public record Group(List<Frame> frames, long count, long bytes) {
        public Group {
            frames = List.copyOf(frames);
        }
    }

    public WaitingThreads(JavaHeap heap, StackChunks chunks) {
        this.heap = heap;
        this.memory = heap.memory();
        this.chunks = chunks;
    }

    /** Counts a virtual thread, unless it is running or has not started. */
    public void add(long thread, JavaClass type) {
        long continuation = field(thread, type, "cont");
        JavaClass ofContinuation =
                continuation == 0 || field(thread, type, "carrierThread") != 0 ? null : heap.classOf(continuation);
        long tail = ofContinuation == null ? 0 : field(continuation, ofContinuation, "tail");
        JavaClass ofChunk = tail == 0 ? null : heap.classOf(tail);
        if (ofChunk != null && ofChunk.name().equals("jdk.internal.vm.StackChunk")) {
            addStack(tail, ofChunk);
        }
    }

    /** The result is 0 for null, and for what is no address in the heap. */
    private long field(long object, JavaClass type, String name) {
        long value = heap.reference(
                object + offsets.computeIfAbsent(name, key -> heap.classes().offset(type, name)));
        return heap.contains(value) ? heap.forwardee(value) : 0;
    }

    /** The innermost frames are in the last chunk, and the outer ones can be in older chunks. */
    private void addStack(long tail, JavaClass type) {
        List<Position> stack = new ArrayList<>();
        long bytes = 0;
        long chunk = tail;
        for (int i = 0;
                i < MAX_DEPTH && chunk != 0 && type.equals(heap.classOf(chunk));
                i++, chunk = field(chunk, type, "parent")) {
            Claims.Range frames = chunks.inUse(chunk, type);
            addPositions(frames, stack);
            bytes += frames.size();
        }
        if (!stack.isEmpty()) {
            stacks.merge(
                    stacks.size() < MAX_STACKS || stacks.containsKey(stack) ? stack : List.of(),
                    new Tally(1, bytes),
                    Tally::plus);
        }
    }

    /** In a chunk, what an interpreted frame points to within the stack is given in words from the pointer itself. */
    private void addPositions(Claims.Range frames, List<Position> stack) {
        long sp = frames.start();
        long unextended = sp;
        while (sp + 2 * Long.BYTES < frames.end() && stack.size() < MAX_DEPTH) {
            long pc = memory.word(sp - Long.BYTES) & (AddressMap.END - 1);
            Code code = codes.computeIfAbsent(pc, this::code);
            long link = sp - 2 * Long.BYTES;
            long fp = link + 8 * memory.word(link);
            if (code.interpreter && fp > sp && fp < frames.end()) {
                stack.add(interpreted(fp));
                sp = fp + 2 * Long.BYTES;
                unextended = fp + 8 * memory.word(fp + 8L * SENDER_SP);
            } else if (code.frameSize > 0) {
                stack.add(new Position(true, code.blob, pc));
                sp = unextended + code.frameSize;
                unextended = sp;
            } else {
                break;
            }
        }
    }

    private Code code(long pc) {
        long blob = codeCache().blobAt(pc);
        return new Code(
                blob,
                blob != 0 && codeCache().kind(blob).equals("Interpreter"),
                blob == 0 ? 0 : 8L * heap.metadata().int32(blob, "CodeBlob::_frame_size"));
    }

    private CodeCache codeCache() {
        if (codeCache == null) {
            codeCache = new CodeCache(heap);
        }
        return codeCache;
    }

    /** The slot of the bytecode's address differs between JDKs and processors. No other slot points into the bytecodes. */
    private Position interpreted(long fp) {
        long method = memory.word(fp + 8L * METHOD);
        Claims.Range range = bytecodes.computeIfAbsent(method, heap.metadata()::bytecodes);
        long index = -1;
        for (int slot : BYTECODE) {
            long address = memory.word(fp + 8L * slot);
            index = address >= range.start() && address < range.end() ? address - range.start() : index;
        }
        return new Position(false, method, index);
    }

    /** The largest groups. One stack can be compiled in one thread and interpreted in another. */
    public List<Group> groups() {
        Map<Position, List<Frame>> named = new HashMap<>();
        Map<List<Frame>, Tally> byFrames = new HashMap<>();
        stacks.forEach((stack, tally) -> byFrames.merge(
                stack.stream()
                        .flatMap(position -> named.computeIfAbsent(position, this::frames).stream())
                        .filter(frame ->
                                !frame.name().isEmpty() && !frame.name().startsWith("jdk.internal.vm.Continuation"))
                        .limit(MAX_DEPTH)
                        .toList(),
                tally,
                Tally::plus));
        return byFrames.entrySet().stream()
                .map(entry -> new Group(
                        entry.getKey(),
                        entry.getValue().count(),
                        entry.getValue().bytes()))
                .sorted(Comparator.comparingLong(group -> -group.count()))
                .limit(MAX_GROUPS)
                .toList();
    }

    private List<Frame> frames(Position position) {
        return !position.compiled
                ? List.of(heap.metadata().frame(position.code, position.place))
                : codeCache().kind(position.code).endsWith("nmethod")
                        ? codeCache().frames(position.code, position.place)
                        : List.of();
    }
}
