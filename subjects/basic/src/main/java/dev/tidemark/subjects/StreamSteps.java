package dev.tidemark.subjects;

import static dev.tidemark.subjects.Subject.KIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Map;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;

/** Streams that hold native memory until they are closed: {@code kept}, {@code dropped} or {@code closed}. */
public final class StreamSteps {
    private static @Nullable ZipFile jar;

    private StreamSteps() {}

    static void addTo(Map<String, Subject.Step> steps) {
        steps.put("deflaters", StreamSteps::deflaters);
        steps.put("jar-streams", StreamSteps::jarStreams);
        steps.put("directories", StreamSteps::directories);
    }

    /** Text that compresses, though not to nothing. */
    public static byte[] text(int size) {
        Random random = new Random(1);
        byte[] text = new byte[size];
        for (int i = 0; i < size; i++) {
            text[i] = (byte) ('a' + random.nextInt(16));
        }
        return text;
    }

    /** Keeps it, closes it or drops it, as the step's words say. */
    public static void dispose(AutoCloseable resource, Subject.Words words) throws Exception {
        if (words.has("kept")) {
            Subject.keep(resource);
        } else if (words.has("closed")) {
            resource.close();
        }
    }

    private static long deflaters(Subject.Words words) throws Exception {
        byte[] text = text(40 * KIB);
        OutputStream nowhere = new OutputStream() {
            @Override
            public void write(int b) {}

            @Override
            public void write(byte[] bytes, int offset, int length) {}
        };
        for (int i = 0; i < words.number(0); i++) {
            GZIPOutputStream stream = new GZIPOutputStream(nowhere);
            stream.write(text);
            stream.finish();
            dispose(stream, words);
        }
        return 0;
    }

    /** One for the life of the process. */
    private static synchronized ZipFile jar(Path folder) throws IOException {
        if (jar == null) {
            Path file = Files.createTempFile(folder, "resources", ".jar");
            try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(file))) {
                out.putNextEntry(new ZipEntry("data.txt"));
                out.write(text(200 * KIB));
            }
            jar = new ZipFile(file.toFile());
        }
        return jar;
    }

    private static long jarStreams(Subject.Words words) throws Exception {
        ZipFile zip = jar(Paths.get(words.text(0)));
        byte[] part = new byte[40 * KIB];
        long read = 0;
        for (int i = 0; i < words.number(1); i++) {
            InputStream stream = zip.getInputStream(zip.getEntry("data.txt"));
            new DataInputStream(stream).readFully(part);
            read += part.length;
            dispose(stream, words);
        }
        return read;
    }

    @SuppressWarnings("StreamResourceLeak") // That is the fault.
    private static long directories(Subject.Words words) throws Exception {
        Path folder = Paths.get(words.text(0));
        // A long listing fills each stream's buffer.
        for (int i = 0; i < 200; i++) {
            Files.createTempFile(folder, new String(text(150), UTF_8), "");
        }
        long entries = 0;
        for (int i = 0; i < words.number(1); i++) {
            DirectoryStream<Path> stream = Files.newDirectoryStream(folder);
            entries += stream.iterator().hasNext() ? 1 : 0;
            dispose(stream, words);
        }
        return entries;
    }
}
