package dev.tidemark.internal.tracing.file;

import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.PointType;
import dev.tidemark.internal.tracing.Template;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the numbers in one run's records stand for. */
final class Dictionary {
    record DefinedPoint(Definition definition, String kinds, Template template) {}

    private final Map<Long, DefinedPoint> points = new HashMap<>();
    private final Map<Long, String> methods = new HashMap<>();
    private final Map<Long, String> threads = new HashMap<>();

    /** Reads a block of entries, and returns false if it is damaged. */
    boolean read(byte[] block, int used) {
        try (DataInputStream in =
                new DataInputStream(new ByteArrayInputStream(block, TraceLayout.BLOCK_HEADER, used))) {
            while (in.available() > 0) {
                int kind = in.readByte();
                long key = in.readLong();
                switch (kind) {
                    case TraceLayout.POINT -> points.put(key, point(in));
                    case TraceLayout.METHOD -> methods.put(key, in.readUTF());
                    case TraceLayout.THREAD -> threads.put(key, in.readUTF());
                    default -> throw new IOException("no such entry");
                }
            }
            return true;
        } catch (IOException | IllegalArgumentException damaged) {
            return false;
        }
    }

    private static DefinedPoint point(DataInputStream in) throws IOException {
        Definition definition = new Definition(
                in.readUTF(),
                Integer.parseInt(in.readUTF()),
                PointType.ofWord(in.readUTF()).orElseThrow(IOException::new),
                Integer.parseInt(in.readUTF()),
                Stream.of(in.readUTF().split(","))
                        .filter(group -> !group.isEmpty())
                        .toList(),
                in.readUTF(),
                false);
        String kinds = in.readUTF();
        return new DefinedPoint(definition, kinds, Template.of(definition.template(), kinds));
    }

    @Nullable
    DefinedPoint point(long key) {
        return points.get(key);
    }

    String method(long key) {
        return methods.getOrDefault(key, "method " + key);
    }

    String thread(long id) {
        return threads.getOrDefault(id, "");
    }

    Stream<Definition> definitions() {
        return points.values().stream().map(DefinedPoint::definition);
    }
}
