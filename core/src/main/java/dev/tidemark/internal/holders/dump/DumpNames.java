package dev.tidemark.internal.holders.dump;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.LongIntMap;
import dev.tidemark.internal.base.Names;
import java.util.HashMap;
import java.util.Map;

/** The names at the start of a dump. Few of them are needed, so they stay bytes until then. */
final class DumpNames {
    private static final int BYTES_PER_ID = 32;
    private static final int MAX_SIZE = 1 << 30;

    private final Numbers texts = new Numbers();
    private final LongIntMap places = new LongIntMap();
    private final Map<Long, Long> classNames = new HashMap<>();

    void add(long id, byte[] text) {
        if (id != 0 && texts.size() < MAX_SIZE) {
            places.put(id, (int) texts.size());
            texts.add(text.length);
            for (byte each : text) {
                texts.add(Byte.toUnsignedInt(each));
            }
        }
    }

    void nameClass(long classId, long nameId) {
        classNames.put(classId, nameId);
    }

    String text(long id) {
        int place = id == 0 ? -1 : places.get(id);
        if (place < 0) {
            return "unnamed";
        }
        Numbers.Cursor cursor = texts.from(place);
        byte[] text = new byte[(int) cursor.next()];
        for (int i = 0; i < text.length; i++) {
            text[i] = (byte) cursor.next();
        }
        return text.length == 0 ? "unnamed" : new String(text, UTF_8);
    }

    String ofClass(long classId) {
        String name = Names.ofClass(text(classNames.getOrDefault(classId, 0L)));
        return name.isEmpty() ? "unnamed" : name;
    }

    long footprint() {
        return texts.size() + (long) BYTES_PER_ID * places.size();
    }
}
