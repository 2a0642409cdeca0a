package dev.tidemark.internal.recording.jfr;

import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gathers events, and cuts them into chunks that each stand alone. A tick is a millisecond since the recording began. */
final class Chunks {
    static final int MAGIC = 0x464c5200;
    static final int HEADER = 68;
    private static final int POOLED_STRING = 2;
    private static final int COMPRESSED_NUMBERS = 1;

    private final long epochMillis;
    private final ConstantPools pools = new ConstantPools();
    private final Set<EventKind> kinds = EnumSet.noneOf(EventKind.class);
    private final Map<Set<EventKind>, JfrOutput> metadata = new HashMap<>();
    private final JfrOutput events = new JfrOutput();
    private long start;

    Chunks(long epochMillis) {
        this.epochMillis = epochMillis;
    }

    /** The values are in the order of the kind's fields. */
    void add(EventKind kind, long ticks, @Nullable Object... values) {
        JfrOutput body = new JfrOutput().number(kind.id()).number(ticks);
        for (int i = 0; i < kind.fields.size(); i++) {
            write(kind.fields.get(i).form(), values[i], body);
        }
        kinds.add(kind);
        events.event(body);
    }

    private void write(Field.Form form, @Nullable Object value, JfrOutput out) {
        if (value == null) {
            out.number(form == Field.Form.TEXT ? 0 : Long.MIN_VALUE);
            return;
        }
        switch (form) {
            case TEXT -> out.number(POOLED_STRING).number(pools.text((String) value));
            case FLAG -> out.flag((Boolean) value);
            case SHARE -> out.real(((Number) value).floatValue());
            case THREAD -> out.number(pools.thread((ConstantPools.KernelThread) value));
            case STACK -> out.number(pools.stack((List<?>) value));
            default -> out.number(((Number) value).longValue());
        }
    }

    /** About how large the chunk is so far, without its metadata. */
    int size() {
        return events.size() + pools.size();
    }

    /** The chunk that ends now. */
    ByteBuffer cut(long ticks) {
        JfrOutput constants = pools.drain(ticks);
        JfrOutput types = metadata.computeIfAbsent(
                // The views of the JDK know only the types of the first chunk.
                metadata.isEmpty() ? EnumSet.allOf(EventKind.class) : EnumSet.copyOf(kinds),
                used -> Metadata.event(used, epochMillis * 1000 + metadata.size()));
        ByteBuffer chunk = ByteBuffer.allocate(HEADER + events.size() + constants.size() + types.size());
        chunk.putInt(MAGIC)
                .putShort((short) 2)
                .putShort((short) 1)
                .putLong(chunk.capacity())
                .putLong(HEADER + (long) events.size())
                .putLong(HEADER + (long) events.size() + constants.size())
                .putLong((epochMillis + start) * 1_000_000)
                .putLong((ticks - start) * 1_000_000)
                .putLong(start)
                .putLong(1000)
                .putInt(COMPRESSED_NUMBERS)
                .put(events.toByteArray())
                .put(constants.toByteArray())
                .put(types.toByteArray());
        events.reset();
        kinds.clear();
        start = ticks;
        return chunk.flip();
    }
}
