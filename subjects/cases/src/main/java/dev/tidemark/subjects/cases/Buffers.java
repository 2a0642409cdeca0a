package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.KIB;
import static dev.tidemark.subjects.cases.Case.MIB;
import static dev.tidemark.subjects.cases.Case.applies;
import static dev.tidemark.subjects.cases.Case.keep;
import static dev.tidemark.subjects.cases.Case.noise;

import dev.tidemark.subjects.cases.Case.Request;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;

/** The JDK's own ways to take memory outside the heap. */
final class Buffers {
    private Buffers() {}

    static Request kept() {
        ByteBuffer shared = ByteBuffer.allocateDirect(100_000);
        return number -> keep(applies("reuse") ? shared : ByteBuffer.allocateDirect(100_000)); // Planted
    }

    static Request dropped() {
        ByteBuffer shared = ByteBuffer.allocateDirect(100_000);
        return number -> (applies("reuse") ? shared : ByteBuffer.allocateDirect(100_000)).putInt(0, number); // Planted
    }

    /** By reflection, since the compiler warns of every mention of this class. */
    static Request unsafe() throws ReflectiveOperationException {
        Class<?> type = Class.forName("sun.misc.Unsafe");
        Field field = type.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Object unsafe = field.get(null);
        Method allocate = type.getMethod("allocateMemory", long.class);
        Method fill = type.getMethod("setMemory", long.class, long.class, byte.class);
        Method free = type.getMethod("freeMemory", long.class);
        return number -> {
            Object address = allocate.invoke(unsafe, 100_000L); // Planted
            fill.invoke(unsafe, address, 100_000L, (byte) 1);
            if (applies("free")) {
                free.invoke(unsafe, address);
            }
        };
    }

    static Request perThread() throws IOException {
        FileChannel sink = FileChannel.open(Path.of("/dev/null"), StandardOpenOption.WRITE);
        ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(400);
        pool.prestartAllCoreThreads();
        byte[] body = noise(MIB);
        int piece = applies("pieces") ? 64 * KIB : body.length;
        return number -> pool.submit(() -> {
                    for (int offset = 0; offset < body.length; offset += piece) {
                        sink.write(ByteBuffer.wrap(body, offset, piece)); // Planted
                    }
                    return body;
                })
                .get();
    }
}
