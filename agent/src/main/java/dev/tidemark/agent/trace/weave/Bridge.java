package dev.tidemark.agent.trace.weave;

import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Map;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** A class with one static field, which holds the hook. It is in {@code java.lang}, which every loader and module can see. */
final class Bridge {
    static final String NAME = "java/lang/TidemarkHook";
    static final String FIELD = "hook";
    static final String TYPE = "java/util/function/ObjIntConsumer";

    private static final int LAST_SHUTDOWN_SLOT = 9;

    private Bridge() {}

    /** Lends its module, so that opening {@code java.lang} gives the program's own no access that it lacked. */
    private static final class Lender extends ClassLoader {
        Lender() {
            super(null);
        }

        MethodHandles.Lookup lookup() throws ReflectiveOperationException {
            ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            writer.visit(Opcodes.V17, Opcodes.ACC_PUBLIC, "Lent", null, "java/lang/Object", null);
            String descriptor = Type.getMethodDescriptor(Type.getType(MethodHandles.Lookup.class));
            MethodVisitor code =
                    writer.visitMethod(Opcodes.ACC_PUBLIC | Opcodes.ACC_STATIC, "lookup", descriptor, null, null);
            code.visitMethodInsn(Opcodes.INVOKESTATIC, "java/lang/invoke/MethodHandles", "lookup", descriptor, false);
            code.visitInsn(Opcodes.ARETURN);
            code.visitMaxs(0, 0);
            byte[] bytes = writer.toByteArray();
            return (MethodHandles.Lookup) defineClass("Lent", bytes, 0, bytes.length)
                    .getMethod("lookup")
                    .invoke(null);
        }
    }

    private static MethodHandles.Lookup inJavaLang(Instrumentation instrumentation)
            throws ReflectiveOperationException {
        Lender lender = new Lender();
        instrumentation.redefineModule(
                Object.class.getModule(),
                Set.of(),
                Map.of(),
                Map.of("java.lang", Set.of(lender.getUnnamedModule())),
                Set.of(),
                Map.of());
        return MethodHandles.privateLookupIn(Object.class, lender.lookup());
    }

    /**
     * Has the work run at exit, after all of the program's shutdown hooks. Returns false if that cannot be arranged.
     */
    static boolean runLast(Instrumentation instrumentation, Runnable work) {
        try {
            inJavaLang(instrumentation)
                    .findStatic(
                            Class.forName("java.lang.Shutdown"),
                            "add",
                            MethodType.methodType(void.class, int.class, boolean.class, Runnable.class))
                    .invokeExact(LAST_SHUTDOWN_SLOT, true, work);
            return true;
        } catch (Throwable taken) {
            return false;
        }
    }

    static void install(Instrumentation instrumentation, ObjIntConsumer<@Nullable Object> hook)
            throws ReflectiveOperationException {
        ClassWriter writer = new ClassWriter(0);
        writer.visit(
                Opcodes.V17,
                Opcodes.ACC_PUBLIC | Opcodes.ACC_FINAL | Opcodes.ACC_SYNTHETIC,
                NAME,
                null,
                "java/lang/Object",
                null);
        writer.visitField(Opcodes.ACC_PUBLIC | Opcodes.ACC_STATIC, FIELD, "L" + TYPE + ";", null, null);
        inJavaLang(instrumentation)
                .defineClass(writer.toByteArray())
                .getField(FIELD)
                .set(null, hook);
    }
}
