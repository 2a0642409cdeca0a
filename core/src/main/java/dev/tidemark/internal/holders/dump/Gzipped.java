package dev.tidemark.internal.holders.dump;

import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;

/** Opens a file that may be gzipped, as the JVM can write heap dumps and as old logs are kept. */
public final class Gzipped {
    private static final int BUFFER = 1 << 16;

    private Gzipped() {}

    /** The JDK's other streams seek, which a pipe cannot. */
    public static InputStream open(Path file) throws IOException {
        BufferedInputStream in = new BufferedInputStream(new FileInputStream(file.toFile()));
        try {
            in.mark(2);
            boolean gzipped = (in.read() | (in.read() << 8)) == GZIPInputStream.GZIP_MAGIC;
            in.reset();
            return gzipped ? new GZIPInputStream(in, BUFFER) : in;
        } catch (IOException failure) {
            in.close();
            throw failure;
        }
    }
}
