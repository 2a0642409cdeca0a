package dev.tidemark.cli.html;

import com.google.protobuf.CodedOutputStream;
import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.tracker.Frame;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/** A profile in pprof's format. The numbers are those of the fields in its {@code profile.proto}. */
final class Pprof {
    private final Map<String, Integer> strings = new LinkedHashMap<>(Map.of("", 0));
    private final Map<Frame, Integer> locations = new LinkedHashMap<>();
    private final Map<String, Integer> functions = new LinkedHashMap<>();

    private Pprof() {}

    private interface Message {
        void write(CodedOutputStream out) throws IOException;
    }

    static byte[] of(Profile profile, @Nullable Long epochMillis) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream zipped = new GZIPOutputStream(bytes)) {
            zipped.write(encode(out -> new Pprof().write(profile, epochMillis, out)));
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

    private void write(Profile profile, @Nullable Long epochMillis, CodedOutputStream out) throws IOException {
        out.writeByteArray(1, numbers(string("inuse_objects"), string("count")));
        out.writeByteArray(1, numbers(string("peak_space"), string("bytes")));
        out.writeByteArray(1, numbers(string("inuse_space"), string("bytes")));
        for (Profile.ProfileSample sample : profile.samples()) {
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

    private void sample(Profile.ProfileSample sample, CodedOutputStream out) throws IOException {
        for (int i = sample.path().size() - 1; i >= 0; i--) {
            out.writeInt64(1, locations.computeIfAbsent(sample.path().get(i), frame -> locations.size() + 1));
        }
        for (long value : new long[] {sample.blocks(), sample.atPeak(), sample.live()}) {
            out.writeInt64(2, value);
        }
    }
}
