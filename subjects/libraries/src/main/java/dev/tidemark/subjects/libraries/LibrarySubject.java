package dev.tidemark.subjects.libraries;

import static dev.tidemark.subjects.Subject.KIB;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.tidemark.subjects.StreamSteps;
import dev.tidemark.subjects.Subject;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.Statistics;
import org.rocksdb.WriteBatch;

/** {@link Subject}, with steps that use zstd-jni, RocksDB, SQLite, Netty and Tomcat. */
public final class LibrarySubject {
    private LibrarySubject() {}

    public static void main(String[] arguments) throws Exception {
        Map<String, Subject.Step> steps = new HashMap<>();
        steps.put("zstd", LibrarySubject::zstd);
        steps.put("rocksdb-batches", LibrarySubject::batches);
        steps.put("rocksdb-statistics", LibrarySubject::statistics);
        steps.put("netty", LibrarySubject::netty);
        steps.put("pooled", PooledBuffers::serve);
        steps.put("sqlite", LibrarySubject::sqlite);
        steps.put("rocksdb-fill", Loads::rocksDb);
        steps.put("rocksdb-read", Loads::rocksDbRead);
        steps.put("sqlite-fill", Loads::sqlite);
        steps.put("compile", Loads::compile);
        steps.put("tomcat", Server::start);
        steps.put("requests", Server::load);
        Subject.run(steps, arguments);
    }

    private static long zstd(Subject.Words words) throws Exception {
        byte[] compressed = Zstd.compress(StreamSteps.text(300 * KIB));
        byte[] part = new byte[200 * KIB];
        for (int i = 0; i < words.number(0); i++) {
            InputStream stream = new ZstdInputStreamNoFinalizer(new ByteArrayInputStream(compressed));
            new DataInputStream(stream).readFully(part);
            StreamSteps.dispose(stream, words);
        }
        return 0;
    }

    private static long batches(Subject.Words words) throws Exception {
        RocksDB.loadLibrary();
        byte[] value = StreamSteps.text(64 * KIB);
        for (int i = 0; i < words.number(0); i++) {
            WriteBatch batch = new WriteBatch();
            batch.put(new byte[] {1}, value);
            StreamSteps.dispose(batch, words);
        }
        return 0;
    }

    /** The options are always closed, which does not close their statistics. */
    private static long statistics(Subject.Words words) throws Exception {
        RocksDB.loadLibrary();
        for (int i = 0; i < words.number(0); i++) {
            Statistics statistics = new Statistics();
            try (Options options = new Options()) {
                options.setStatistics(statistics);
            }
            StreamSteps.dispose(statistics, words);
        }
        return 0;
    }

    private static long sqlite(Subject.Words words) throws Exception {
        for (int i = 0; i < words.number(0); i++) {
            Connection connection = DriverManager.getConnection("jdbc:sqlite::memory:");
            try (Statement statement = connection.createStatement()) {
                statement.execute("create table t as select randomblob(100000)");
            }
            StreamSteps.dispose(connection, words);
        }
        return 0;
    }

    /** With {@code kept}, one release in ten is skipped. */
    private static long netty(Subject.Words words) {
        byte[] data = new byte[256 * KIB];
        for (int i = 0; i < words.number(0); i++) {
            ByteBuf buffer =
                    PooledByteBufAllocator.DEFAULT.directBuffer(data.length).writeBytes(data);
            if (i % 10 != 0 || !words.has("kept")) {
                buffer.release();
            }
        }
        return 0;
    }
}
