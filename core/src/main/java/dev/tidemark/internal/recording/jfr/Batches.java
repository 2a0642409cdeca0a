package dev.tidemark.internal.recording.jfr;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** Puts together the events of one moment, which come one for each name, and not always with quite the same time. */
final class Batches<T> {
    private static final long GAP_MILLIS = 100;
    private static final int MAX_NAMES = 1_000;

    private final BiConsumer<Long, Map<String, T>> receiver;
    private Map<String, T> batch = new LinkedHashMap<>();
    private long time;

    Batches(BiConsumer<Long, Map<String, T>> receiver) {
        this.receiver = receiver;
    }

    void add(long millis, String name, T value) {
        if (batch.containsKey(name) || Math.abs(millis - time) > GAP_MILLIS) {
            finish();
        }
        time = millis;
        if (batch.size() < MAX_NAMES) {
            batch.put(name, value);
        }
    }

    void finish() {
        if (!batch.isEmpty()) {
            Map<String, T> whole = batch;
            batch = new LinkedHashMap<>();
            receiver.accept(time, whole);
        }
    }
}
