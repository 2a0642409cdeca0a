package dev.tidemark.internal.tracing;

import java.util.List;
import java.util.stream.Stream;

/** Where a tracepoint goes. Each is on or off by itself. */
public enum Destination {
    MINIMAL(1),
    MAXIMAL(2),
    COUNT(4),
    PRINT(8),
    EXCEPTION(32),
    EXTERNAL(64),
    TRIGGER(128);

    private final int bit;

    Destination(int bit) {
        this.bit = bit;
    }

    public int bit() {
        return bit;
    }

    public static List<Destination> of(int bits) {
        return Stream.of(values()).filter(each -> (bits & each.bit) != 0).toList();
    }
}
