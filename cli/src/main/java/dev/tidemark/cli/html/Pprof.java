package dev.tidemark.cli.html;

import com.google.protobuf.CodedOutputStream;
import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.tracker.Frame;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/** A profile in pprof's format. The numbers are those of the fields in its {@code profile.proto}. */
final class Pprof {
    /** Viewers show the last measure first. */
    private static final Measure IN_USE = new Measure("inuse_space", "bytes");

    private final Map<String, Integer> strings = new LinkedHashMap<>(Map.of("", 0));
    private final Map<Frame, Integer> locations = new LinkedHashMap<>();
    private final Map<String, Integer> functions = new LinkedHashMap<>();

    private Pprof() {}

    private interface Message {
        void write(CodedOutputStream out) throws IOException;
    }

    private record Measure(String name, String unit) {}

    /** The path is root first, and there is a value for each measure. */
    private record Sample(List<Frame> path, List<Long> values) {}

    static byte[] of(Profile profile, @Nullable Long epochMillis) {
        return of(
                List.of(new Measure("inuse_objects", "count"), new Measure("peak_space", "bytes"), IN_USE),
                profile.samples().stream()
                        .map(sample ->
                                new Sample(sample.path(), List.of(sample.blocks(), sample.atPeak(), sample.live())))
                        .toList(),
                epochMillis);
    }

    /** The steps of a path stand in for frames, under its state. */
    static byte[] of(Holders holders, long epochMillis) {
        return of(
                List.of(new Measure("heap_space", "bytes"), new Measure("native_space", "bytes"), IN_USE),
                holders.branches().stream()
                        .map(branch -> new Sample(
                                Stream.concat(Stream.of(branch.state().id()), branch.path().stream())
                                        .<Frame>map(step -> new Frame.Java(step, 0))
                                        .toList(),
                                List.of(branch.heap(), branch.outsideHeap(), branch.heap() + branch.outsideHeap())))
                        .toList(),
                epochMillis);
    }

    private static byte[] of(List<Measure> measures, List<Sample> samples, @Nullable Long epochMillis) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream zipped = new GZIPOutputStream(bytes)) {
            zipped.write(encode(out -> new Pprof().write(measures, samples, epochMillis, out)));
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }

    private static byte[] encode(Message message) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        CodedOutputStream out = CodedOutputStream.newInstance(bytes, 256);
        message.write(out);
        out.flush();
        return bytes.toByteArray();
    }

    /** A message of numbers in its first fields. */
    private static byte[] numbers(long... values) throws IOException {
        return encode(out -> {
            for (int i = 0; i < values.length; i++) {
                out.writeInt64(i + 1, values[i]);
            }
        });
    }

    private int string(String text) {
        return strings.computeIfAbsent(text, key -> strings.size());
    }

    private void write(List<Measure> measures, List<Sample> samples, @Nullable Long epochMillis, CodedOutputStream out)
            throws IOException {
        for (Measure measure : measures) {
            out.writeByteArray(1, numbers(string(measure.name()), string(measure.unit())));
        }
        for (Sample sample : samples) {
            out.writeByteArray(2, encode(fields -> sample(sample, fields)));
        }
        for (Map.Entry<Frame, Integer> location : locations.entrySet()) {
            int function = functions.computeIfAbsent(
                    Style.plain(Profile.name(location.getKey())), name -> functions.size() + 1);
            out.writeByteArray(4, encode(fields -> {
                fields.writeInt64(1, location.getValue());
                fields.writeByteArray(
                        4,
                        numbers(function, location.getKey() instanceof Frame.Java java ? Math.max(0, java.line()) : 0));
            }));
        }
        for (Map.Entry<String, Integer> function : functions.entrySet()) {
            out.writeByteArray(5, numbers(function.getValue(), string(function.getKey())));
        }
        for (String text : strings.keySet()) {
            out.writeString(6, text);
        }
        if (epochMillis != null) {
            out.writeInt64(9, epochMillis * 1_000_000);
        }
    }

    private void sample(Sample sample, CodedOutputStream out) throws IOException {
        for (int i = sample.path().size() - 1; i >= 0; i--) {
            out.writeInt64(1, locations.computeIfAbsent(sample.path().get(i), frame -> locations.size() + 1));
        }
        for (long value : sample.values()) {
            out.writeInt64(2, value);
        }
    }
}
