package dev.tidemark.internal.recording.jfr;

import dev.tidemark.internal.tracker.Frame;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The constants of the chunk that is being written. The JDK's reader takes a key that it saw in the chunk before to have the
 * same value, so no key is ever given to another.
 */
final class ConstantPools {
    static final String JAVA_FRAME = "Java";
    static final String NATIVE_FRAME = "C++";

    /** The tracker keeps no signatures, and the JDK's tools need one. */
    private static final String DESCRIPTOR = "()V";

    private static final int MAX_REMEMBERED = 50_000;

    /** A thread as the kernel knows it. */
    record KernelThread(String name, int tid, boolean java) {}

    private record Constant(Struct type, Object value) {}

    private final Map<Constant, Long> keys = new HashMap<>();
    private final Map<Struct, Map<Long, JfrOutput>> chunk = new EnumMap<>(Struct.class);
    private long lastKey;
    private int size;

    int size() {
        return size;
    }

    private long key(Struct type, Object value, Consumer<JfrOutput> writer) {
        long key = keys.computeIfAbsent(new Constant(type, value), constant -> ++lastKey);
        Map<Long, JfrOutput> pool = chunk.computeIfAbsent(type, each -> new LinkedHashMap<>());
        if (!pool.containsKey(key)) {
            JfrOutput out = new JfrOutput();
            writer.accept(out);
            pool.put(key, out);
            size += out.size();
        }
        return key;
    }

    long text(String text) {
        return key(Struct.STRING, text, out -> out.text(text));
    }

    /** With no Java id, the JDK's tools show the kernel's. */
    long thread(KernelThread task) {
        return key(
                Struct.THREAD,
                task,
                out -> out.text(task.name())
                        .number(task.tid())
                        .text(task.java() ? task.name() : null)
                        .number(0));
    }

    /** Returns the key of a stack, or 0 for no stack. */
    long stack(List<?> frames) {
        return frames.isEmpty()
                ? 0
                : key(Struct.STACK, frames, out -> {
                    out.flag(false).number(frames.size());
                    frames.forEach(frame -> frame((Frame) frame, out));
                });
    }

    /** A native frame has its library for a class, and its offset for a method if it has no symbol. */
    private void frame(Frame frame, JfrOutput out) {
        if (frame instanceof Frame.Native code) {
            out.number(method(
                            code.module().name(),
                            code.name().isEmpty() ? "0x" + Long.toHexString(code.offset()) : code.name()))
                    .number(0);
        } else {
            int dot = frame.name().lastIndexOf('.');
            out.number(method(
                            frame.name().substring(0, Math.max(0, dot)).replace('.', '/'),
                            frame.name().substring(dot + 1)))
                    .number(Math.max(0, ((Frame.Java) frame).line()));
        }
        String type = frame instanceof Frame.Native ? NATIVE_FRAME : JAVA_FRAME;
        out.number(0).number(key(Struct.FRAME_TYPE, type, each -> each.text(type)));
    }

    private long method(String type, String name) {
        return key(
                Struct.METHOD,
                List.of(type, name),
                out -> out.number(key(
                                Struct.CLASS,
                                type,
                                each -> each.number(symbol(type)).number(0)))
                        .number(symbol(name))
                        .number(symbol(DESCRIPTOR))
                        .number(0)
                        .flag(false));
    }

    private long symbol(String text) {
        return key(Struct.SYMBOL, text, out -> out.text(text));
    }

    /** The chunk's only checkpoint. The next chunk starts with none of these. */
    JfrOutput drain(long ticks) {
        JfrOutput body = new JfrOutput()
                .number(1)
                .number(ticks)
                .number(0)
                .number(0)
                .flag(false)
                .number(chunk.size());
        chunk.forEach((type, pool) -> {
            body.number(type.id()).number(pool.size());
            pool.forEach((key, value) -> body.number(key).append(value));
        });
        chunk.clear();
        size = 0;
        if (keys.size() > MAX_REMEMBERED) {
            keys.clear();
        }
        return new JfrOutput().event(body);
    }
}
