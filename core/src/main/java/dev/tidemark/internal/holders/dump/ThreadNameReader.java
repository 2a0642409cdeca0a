package dev.tidemark.internal.holders.dump;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.zip.ZipException;

/** Goes back into a dump for the names of its threads, which are the one text that is read of a heap. */
final class ThreadNameReader {
    private static final int MAX_NAME = 200;
    private static final int MAX_THREADS = 20_000;

    private ThreadNameReader() {}

    /** By the thread's object. A name that cannot be read is left out. */
    static Map<Long, String> read(Path file, int idSize, HeapRecords heap) throws IOException {
        Map<Long, Long> arrays = new HashMap<>();
        NavigableMap<Long, Long> stretches = new TreeMap<>();
        for (HeapRecords.ThreadRoot thread : heap.threads.values()) {
            long name = field(heap, thread.object(), "name");
            // Early updates of JDK 8 have the characters themselves.
            long array = field(heap, name, "value") == 0 ? name : field(heap, name, "value");
            int number = heap.graph.numberOf(array);
            if (number >= 0 && arrays.size() < MAX_THREADS) {
                arrays.put(thread.object(), array);
                HeapRecords.Mark mark = Objects.requireNonNull(
                                heap.marks.floorEntry(heap.graph.read(number).place()))
                        .getValue();
                Map.Entry<Long, HeapRecords.Mark> next =
                        heap.marks.higherEntry(heap.graph.read(number).place());
                stretches.put(
                        mark.position(),
                        next == null
                                ? mark.end()
                                : Math.min(mark.end(), next.getValue().position()));
            }
        }
        Map<Long, String> texts = texts(file, idSize, stretches, Set.copyOf(arrays.values()));
        Map<Long, String> names = new HashMap<>();
        arrays.forEach((thread, array) -> names.put(thread, texts.getOrDefault(array, "")));
        return names;
    }

    private static long field(HeapRecords heap, long object, String name) {
        int number = heap.graph.numberOf(object);
        if (number < 0) {
            return 0;
        }
        Numbers.Cursor cursor = heap.graph.read(number);
        DumpClass type = heap.classes.get((int) cursor.next());
        // A subclass of Thread can have a field of the same name, with a value that is not to be shown.
        int slot = type.name.equals("java.lang.String") || heap.classes.extendsClass(type, "java.lang.Thread")
                ? type.keptNames.lastIndexOf(name)
                : -1;
        long value = 0;
        for (int i = 0; i <= slot; i++) {
            value = cursor.nextReference(object);
        }
        return value;
    }

    private static Map<Long, String> texts(Path file, int idSize, NavigableMap<Long, Long> stretches, Set<Long> wanted)
            throws IOException {
        Map<Long, String> texts = new HashMap<>();
        try (HprofInput in = new HprofInput(file)) {
            in.idSize(idSize);
            HeapRecords others = new HeapRecords(in, new DumpNames());
            for (Map.Entry<Long, Long> stretch : stretches.entrySet()) {
                in.skip(Math.max(0, stretch.getKey() - in.position()));
                while (in.position() < stretch.getValue()) {
                    int tag = in.u1();
                    if (tag == HeapRecords.PRIMITIVE_ARRAY) {
                        array(in, wanted, texts);
                    } else {
                        others.skip(tag);
                    }
                }
            }
        } catch (EOFException | ZipException | HeapRecords.Damaged alreadyKnown) {
            return texts;
        }
        return texts;
    }

    /** A string's bytes are Latin-1 or UTF-16. Its coder is not in the graph, but only UTF-16 has zeros in a name. */
    private static void array(HprofInput in, Set<Long> wanted, Map<Long, String> texts) throws IOException {
        long id = in.id();
        in.skip(Integer.BYTES);
        long length = in.u4();
        int code = HeapRecords.code(in);
        long size = length * DumpClass.SIZES.get(code);
        byte[] bytes = in.bytes(wanted.contains(id) ? (int) Math.min(size, MAX_NAME) : 0);
        in.skip(size - bytes.length);
        if (bytes.length > 0) {
            String narrow = new String(bytes, ISO_8859_1);
            texts.put(
                    id,
                    code == DumpClass.CHAR
                            ? new String(bytes, UTF_16BE)
                            : narrow.indexOf(0) >= 0 ? new String(bytes, UTF_16LE) : narrow);
        }
    }
}
