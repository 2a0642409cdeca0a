package dev.tidemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes a heap dump of a list with a known size, as HotSpot would with compressed references. */
final class MadeUpDump {
    static final String SECRET = "a value of the heap";
    static final int NODE_BYTES = 24;

    private static final long OBJECT = 0x1000;
    private static final long NODE = 0x1008;
    private static final long SHOP = 0x1010;
    private static final long THREAD = 0x1018;
    private static final long STRING = 0x1020;
    private static final long FIRST = 0x100000;

    private final ByteArrayOutputStream file = new ByteArrayOutputStream();
    private final Map<String, Long> names = new HashMap<>();
    private final int idSize;

    private MadeUpDump(int idSize) {
        this.idSize = idSize;
    }

    /** A {@code Long} stands for an id, and every other number has its own size. */
    private byte[] bytes(Object... items) {
        ByteBuffer out = ByteBuffer.allocate(1 << 16);
        for (Object item : items) {
            if (item instanceof Long id) {
                out.put(ByteBuffer.allocate(8).putLong(id).array(), 8 - idSize, idSize);
            } else if (item instanceof Integer number) {
                out.putInt(number);
            } else if (item instanceof Short number) {
                out.putShort(number);
            } else {
                out.put(item instanceof Byte tag ? new byte[] {tag} : (byte[]) item);
            }
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    private void record(int tag, Object... items) {
        byte[] body = bytes(items);
        file.writeBytes(bytes((byte) tag, 0, body.length, body));
    }

    private long name(String text) {
        if (!names.containsKey(text)) {
            names.put(text, names.size() + 1L);
            record(1, names.get(text), text.getBytes(UTF_8));
        }
        return names.get(text);
    }

    private void type(long id, String name, Long first, String... references) {
        record(2, (int) id, id, 0, name(name));
        List<Object> items = new ArrayList<>(
                List.of((byte) 0x20, id, 0, id == OBJECT ? 0L : OBJECT, 0L, 0L, 0L, 0L, 0L, 0, (short) 0));
        items.addAll(first == null ? List.of((short) 0) : List.of((short) 1, name("orders"), (byte) 2, first));
        items.add((short) references.length);
        Stream.of(references).forEach(field -> items.addAll(List.of(name(field), (byte) 2)));
        record(0x1c, items.toArray());
    }

    private byte[] array(long id, byte[] content) {
        return bytes((byte) 0x23, id, 0, content.length, (byte) 8, content);
    }

    /** The nodes lie at scattered addresses, in any order. The last {@code dead} of them are garbage. */
    static byte[] of(int nodes, int dead, int payload, int idSize, Random random) {
        MadeUpDump dump = new MadeUpDump(idSize);
        dump.file.writeBytes(dump.bytes("JAVA PROFILE 1.0.2\0".getBytes(UTF_8), idSize, 400, 0));
        long[] at = random.longs(0, 4_000)
                .distinct()
                .limit(nodes + dead + 1L)
                .map(place -> FIRST + (place << 16))
                .toArray();
        dump.type(OBJECT, "java/lang/Object", null);
        dump.type(NODE, "com/acme/Order", null, "next", "notes");
        dump.type(THREAD, "java/lang/Thread", null, "name");
        dump.type(STRING, "java/lang/String", null, "value");
        dump.type(SHOP, "com/acme/Shop", at[0]);
        List<Integer> order =
                new ArrayList<>(IntStream.range(0, nodes + dead).boxed().toList());
        Collections.shuffle(order, random);
        for (int i : order) {
            dump.record(
                    0x1c,
                    (byte) 0x21,
                    at[i],
                    0,
                    NODE,
                    2 * idSize,
                    i == nodes - 1 ? 0L : at[i + 1],
                    at[i] + NODE_BYTES,
                    dump.array(at[i] + NODE_BYTES, Arrays.copyOf(SECRET.getBytes(UTF_8), payload)));
        }
        dump.record(
                0x1c,
                (byte) 0x21,
                0x2000L,
                0,
                THREAD,
                idSize,
                0x2100L,
                (byte) 0x21,
                0x2100L,
                0,
                STRING,
                idSize,
                0x2200L,
                dump.array(0x2200, "main".getBytes(UTF_8)),
                (byte) 0x08,
                0x2000L,
                1,
                1);
        dump.record(0x2c);
        return dump.file.toByteArray();
    }
}
