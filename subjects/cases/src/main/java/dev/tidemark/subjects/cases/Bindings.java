package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.applies;
import static dev.tidemark.subjects.cases.Case.closeInTwin;
import static java.util.Objects.requireNonNull;

import com.sun.jna.Function;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import dev.tidemark.subjects.cases.Case.Request;
import java.nio.ByteBuffer;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.PointerScope;
import org.lwjgl.system.MemoryUtil;
import org.lwjgl.system.jni.JNINativeInterface;

/** Memory that is taken through a library for calling native code. */
final class Bindings {
    private static final int SIZE = 100_000;

    private Bindings() {}

    static Request jnaMemory() {
        return number -> {
            Memory memory = new Memory(SIZE); // Planted
            memory.clear();
            closeInTwin(memory);
        };
    }

    /** The C function returns memory that its caller has to free. */
    static Request jnaResult() {
        Function duplicate = Function.getFunction("c", "strdup");
        Memory text = new Memory(SIZE + 1);
        text.setString(0, "x".repeat(SIZE));
        return number -> {
            Pointer copy = duplicate.invokePointer(new Object[] {text}); // Planted
            if (applies("free")) {
                Native.free(Pointer.nativeValue(copy));
            }
        };
    }

    static Request javacpp() {
        return number -> {
            try (PointerScope scope = applies("scope") ? new PointerScope() : null) {
                closeInTwin(new BytePointer(SIZE).fill(1)); // Planted
            }
        };
    }

    /** LWJGL passes JNI's functions on, which spares this case a library in C. */
    static Request jniCopies() {
        byte[] body = new byte[SIZE];
        return number -> {
            ByteBuffer copy = JNINativeInterface.GetByteArrayElements(body, null); // Planted
            if (applies("release")) {
                JNINativeInterface.ReleaseByteArrayElements(body, requireNonNull(copy), JNINativeInterface.JNI_ABORT);
            }
        };
    }

    /** LWJGL stands for the libraries that the catalogue does not have. */
    static Request unlisted() {
        return number -> {
            ByteBuffer buffer = MemoryUtil.memAlloc(SIZE); // Planted
            MemoryUtil.memSet(buffer, 1);
            if (applies("free")) {
                MemoryUtil.memFree(buffer);
            }
        };
    }

    static Request jniReferences() {
        Object listener = new Object();
        return number -> {
            for (int i = 0; i < 2_000; i++) {
                long reference = JNINativeInterface.NewGlobalRef(listener); // Planted
                if (applies("delete")) {
                    JNINativeInterface.DeleteGlobalRef(reference);
                }
            }
        };
    }
}
