package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.MIB;
import static dev.tidemark.subjects.cases.Case.applies;
import static dev.tidemark.subjects.cases.Case.closeInTwin;
import static dev.tidemark.subjects.cases.Case.folder;
import static dev.tidemark.subjects.cases.Case.noise;

import dev.tidemark.subjects.cases.Case.Request;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.FlushOptions;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Statistics;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteBufferManager;
import org.rocksdb.WriteOptions;

/** RocksDB's caches as they fill, and its objects that are never closed. */
final class Rocks {
    private static final int KEYS = 100_000;

    static {
        RocksDB.loadLibrary();
    }

    private Rocks() {}

    /** Healthy: the memtable fills toward its set size. */
    static Request memtables() throws IOException, RocksDBException {
        Options options = new Options().setWriteBufferSize((applies("smaller") ? 4L : 256L) * MIB);
        if (applies("manager")) {
            options.setWriteBufferManager(new WriteBufferManager(8L * MIB, new LRUCache(8L * MIB)));
        }
        RocksDB db = open(options, 8);
        return number -> db.put(key(number), noise(1000)); // Planted
    }

    /** Healthy: the block cache fills toward its capacity. */
    static Request blockCache() throws IOException, RocksDBException {
        RocksDB db = filled(open(new Options(), applies("smaller") ? 4 : 256));
        return number -> db.get(key(number * 4 % KEYS)); // Planted
    }

    /** Healthy: both fill at once. */
    static Request fill() throws IOException, RocksDBException {
        RocksDB db = filled(open(
                new Options().setWriteBufferSize((applies("smaller") ? 4L : 96L) * MIB), applies("smaller") ? 4 : 256));
        return number -> {
            for (int i = 0; i < 4; i++) {
                db.put(key(KEYS + number * 4 + i), noise(1000)); // Planted
            }
            db.get(key(number * 4 % KEYS));
        };
    }

    /** An open iterator keeps its block, whatever the capacity of the cache. */
    static Request iterators() throws IOException, RocksDBException {
        RocksDB db = filled(open(new Options(), 4));
        return number -> {
            RocksIterator iterator = db.newIterator(); // Planted
            iterator.seek(key(number * 4 % KEYS));
            closeInTwin(iterator);
        };
    }

    /** A few open iterators keep every memtable, however small each is set to be. */
    static Request pinnedMemtables() throws IOException, RocksDBException {
        RocksDB db = open(new Options().setWriteBufferSize(4L * MIB), 4);
        return number -> {
            db.put(key(number), noise(1000)); // Planted
            if (number % 1000 == 0) {
                closeInTwin(db.newIterator());
            }
        };
    }

    /** Each job closes its database and its cache, but a copy of the options keeps that cache alive. */
    static Request pinnedCaches() throws IOException, RocksDBException {
        String path = folder().toString();
        try (Options options = new Options().setCreateIfMissing(true);
                RocksDB db = RocksDB.open(options, path)) {
            filled(db);
        }
        return number -> {
            try (LRUCache cache = new LRUCache(8L * MIB);
                    Options options =
                            new Options().setTableFormatConfig(new BlockBasedTableConfig().setBlockCache(cache));
                    RocksDB db = RocksDB.openReadOnly(options, path)) {
                for (int i = 0; i < 4_000; i += 4) {
                    db.get(key(i)); // Planted
                }
                closeInTwin(new Options(options));
            }
        };
    }

    static Request batches() {
        byte[] value = noise(50_000);
        return number -> {
            WriteBatch batch = new WriteBatch();
            batch.put(key(number), value); // Planted
            closeInTwin(batch);
        };
    }

    static Request statistics() {
        return number -> {
            try (Options options = new Options()) {
                Statistics statistics = new Statistics(); // Planted
                options.setStatistics(statistics);
                closeInTwin(statistics);
            }
        };
    }

    private static RocksDB open(Options options, int cacheMib) throws IOException, RocksDBException {
        options.setCreateIfMissing(true)
                .setTableFormatConfig(new BlockBasedTableConfig().setBlockCache(new LRUCache((long) cacheMib * MIB)));
        return RocksDB.open(options, folder().toString());
    }

    private static RocksDB filled(RocksDB db) throws RocksDBException {
        try (WriteOptions unlogged = new WriteOptions().setDisableWAL(true);
                FlushOptions wait = new FlushOptions().setWaitForFlush(true)) {
            for (int i = 0; i < KEYS; i++) {
                db.put(unlogged, key(i), noise(1000));
            }
            db.flush(wait);
        }
        return db;
    }

    private static byte[] key(int number) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(number).array();
    }
}
