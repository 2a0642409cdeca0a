package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.applies;

import dev.tidemark.subjects.cases.Case.Request;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Function pointers that let native code call Java. */
@SuppressWarnings("restricted")
final class Callbacks {
    private static final Linker LINKER = Linker.nativeLinker();
    private static final FunctionDescriptor SIGNATURE = FunctionDescriptor.ofVoid();

    private Callbacks() {}

    /** A callback cannot close the arena that it runs from, so nothing does. */
    static Request upcalls() {
        MethodHandle onDestroy = MethodHandles.empty(MethodType.methodType(void.class));
        return number -> {
            if (number == 0 || !applies("share")) {
                Arena arena = Arena.ofConfined();
                for (int i = 0; i < 50; i++) {
                    LINKER.upcallStub(onDestroy, SIGNATURE, arena); // Planted
                }
                if (applies("close")) {
                    arena.close();
                }
            }
        };
    }
}
