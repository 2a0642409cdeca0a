package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.KIB;
import static dev.tidemark.subjects.cases.Case.closeInTwin;
import static dev.tidemark.subjects.cases.Case.keep;
import static dev.tidemark.subjects.cases.Case.noise;

import com.aayushatharva.brotli4j.Brotli4jLoader;
import com.aayushatharva.brotli4j.decoder.BrotliInputStream;
import com.aayushatharva.brotli4j.encoder.BrotliOutputStream;
import com.aayushatharva.brotli4j.encoder.Encoder;
import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDictCompress;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import dev.tidemark.subjects.cases.Case.Request;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import net.jpountz.xxhash.StreamingXXHash64;
import net.jpountz.xxhash.XXHashFactory;
import org.xerial.snappy.SnappyFramedInputStream;
import org.xerial.snappy.SnappyFramedOutputStream;

/** Streams of the compression libraries that are never closed. */
final class Compression {
    private static final byte[] BODY = noise(64 * KIB);
    private static final OutputStream NOWHERE = new OutputStream() {
        @Override
        public void write(int value) {}

        @Override
        public void write(byte[] bytes, int offset, int length) {}
    };

    private Compression() {}

    static Request deflate() {
        return number -> {
            GZIPOutputStream out = new GZIPOutputStream(NOWHERE); // Planted
            out.write(BODY);
            out.finish();
            keep(out);
            closeInTwin(out);
        };
    }

    static Request inflate() throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(BODY);
        }
        byte[] bytes = packed.toByteArray();
        byte[] head = new byte[40 * KIB];
        return number -> {
            InputStream in = new GZIPInputStream(new ByteArrayInputStream(bytes)); // Planted
            in.readNBytes(head, 0, head.length); // Planted
            keep(in);
            closeInTwin(in);
        };
    }

    static Request zstd() {
        return number -> {
            OutputStream out = new ZstdOutputStreamNoFinalizer(NOWHERE);
            out.write(BODY); // Planted
            out.flush();
            closeInTwin(out);
        };
    }

    static Request lz4() {
        XXHashFactory factory = XXHashFactory.nativeInstance();
        return number -> {
            for (int i = 0; i < 100; i++) {
                StreamingXXHash64 checksum = factory.newStreamingHash64(0); // Planted
                checksum.update(BODY, 0, 64);
                keep(checksum);
                closeInTwin(checksum);
            }
        };
    }

    static Request snappy() throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        new SnappyFramedOutputStream(packed).close();
        return number -> {
            closeInTwin(new SnappyFramedInputStream(new ByteArrayInputStream(packed.toByteArray()))); // Planted
            OutputStream out = new SnappyFramedOutputStream(NOWHERE); // Planted
            out.write(BODY);
            out.flush();
            closeInTwin(out);
        };
    }

    static Request brotli() throws IOException {
        Brotli4jLoader.ensureAvailability();
        Encoder.Parameters quick = new Encoder.Parameters().setQuality(4);
        byte[] packed = Encoder.compress(BODY, quick);
        return number -> {
            InputStream in = new BrotliInputStream(new ByteArrayInputStream(packed)); // Planted
            in.read(); // Planted
            closeInTwin(in);
            OutputStream out = new BrotliOutputStream(NOWHERE, quick);
            out.write(BODY, 0, 8 * KIB);
            out.flush(); // Planted
            closeInTwin(out);
        };
    }

    static Request zstdContexts() {
        return number -> {
            ZstdDictCompress dictionary = new ZstdDictCompress(BODY, 3); // Planted
            ZstdCompressCtx context = new ZstdCompressCtx().loadDict(dictionary);
            context.compress(BODY); // Planted
            closeInTwin(context);
            // A collection would free a dictionary that is dropped, and nothing frees a context.
            keep(dictionary);
            closeInTwin(dictionary);
        };
    }
}
