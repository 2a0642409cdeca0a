package dev.tidemark.subjects;

import static dev.tidemark.subjects.Subject.KIB;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;

/** Defines classes: one in each of many new loaders, or many in one. */
final class Loaders {
    /** The code of one method, which with its class fills 64 KiB of metaspace on every JDK. */
    private static final int CODE_SIZE = 62 * KIB;

    private static final RequestLoader ONE_LOADER = new RequestLoader();
    private static int small;

    private Loaders() {}

    private static final class RequestLoader extends ClassLoader {
        Class<?> define(String name, byte[] bytes) {
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    /** The twin defines its class once. Returns the metaspace that the JVM itself says is committed. */
    static long define(Subject.Words words) throws IOException {
        for (int i = 0; i < (words.has("kept") || words.has("dropped") ? words.number(0) : 1); i++) {
            Class<?> type = new RequestLoader().define("Handler", classFile("Handler", CODE_SIZE));
            if (words.has("linked")) {
                Subject.keep(type.getDeclaredMethods().length);
            }
            if (!words.has("dropped")) {
                Subject.keep(type);
            }
        }
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getName().equals("Metaspace"))
                .mapToLong(pool -> pool.getUsage().getCommitted())
                .sum();
    }

    /** {@code classes COUNT PAUSE_MILLIS} links small classes in the one loader, and returns the most microseconds that one took. */
    static long defineInOne(Subject.Words words) throws IOException, InterruptedException {
        long longest = 0;
        for (int i = 0; i < words.number(0); i++) {
            String name = "Small" + small++;
            byte[] bytes = classFile(name, 1);
            long start = System.nanoTime();
            Subject.keep(ONE_LOADER.define(name, bytes).getDeclaredMethods().length);
            longest = Math.max(longest, System.nanoTime() - start);
            Thread.sleep(words.number(1));
        }
        return longest / 1_000;
    }

    /** A Java 5 class with one static method that does nothing, at length. */
    private static byte[] classFile(String name, int codeSize) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        out.writeInt(49);
        // The constant pool: five strings, then the class and its superclass as entries 6 and 7.
        out.writeShort(8);
        for (String text : new String[] {name, "java/lang/Object", "handle", "()V", "Code"}) {
            out.writeByte(1);
            out.writeUTF(text);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        // Flags, class, superclass, no interfaces, no fields; one method with flags, name, type and its Code attribute.
        shorts(out, 0x21, 6, 7, 0, 0, 1, 0x09, 3, 4, 1, 5);
        out.writeInt(12 + codeSize);
        shorts(out, 0, 0);
        out.writeInt(codeSize);
        out.write(new byte[codeSize - 1]);
        out.writeByte(0xb1);
        shorts(out, 0, 0, 0);
        return bytes.toByteArray();
    }

    private static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }
}
