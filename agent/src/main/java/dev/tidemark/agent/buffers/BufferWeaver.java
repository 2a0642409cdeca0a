package dev.tidemark.agent.buffers;

import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Has Netty's two kinds of pooled buffer call the hook, in whatever package they are. A class of another shape is left alone. */
final class BufferWeaver implements ClassFileTransformer {
    /** It is in {@code java.lang}, which every loader and module can see. */
    static final String HOLDER = "java/lang/TidemarkBuffers";

    static final String FIELD = "hook";
    private static final String HOOK = "java/util/function/ObjIntConsumer";

    static boolean isBuffer(String internalName) {
        return internalName.endsWith("/buffer/PooledByteBuf")
                || internalName.endsWith("/buffer/AdaptivePoolingAllocator$AdaptiveByteBuf");
    }

    /** A class with one static field, for the hook. */
    static byte[] holder() {
        ClassWriter writer = new ClassWriter(0);
        writer.visit(
                Opcodes.V1_8,
                Opcodes.ACC_PUBLIC | Opcodes.ACC_FINAL | Opcodes.ACC_SYNTHETIC,
                HOLDER,
                null,
                "java/lang/Object",
                null);
        writer.visitField(Opcodes.ACC_PUBLIC | Opcodes.ACC_STATIC, FIELD, "L" + HOOK + ";", null, null);
        return writer.toByteArray();
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] bytes) {
        if (name == null || !isBuffer(name) || !seesHolder(loader)) {
            return null;
        }
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
        Weaving weaving = new Weaving(writer, name);
        reader.accept(weaving, 0);
        // With only one of the two, every buffer would seem to be lost.
        return weaving.lends && weaving.takesBack ? writer.toByteArray() : null;
    }

    /** A call that could not be linked would fail every allocation. */
    private static boolean seesHolder(@Nullable ClassLoader loader) {
        try {
            return Class.forName(HOLDER.replace('/', '.'), false, loader).getClassLoader() == null;
        } catch (ClassNotFoundException hidden) {
            return false;
        }
    }

    private static final class Weaving extends ClassVisitor {
        private final String type;
        private @Nullable String size;
        private boolean lends;
        private boolean takesBack;

        Weaving(ClassVisitor next, String type) {
            super(Opcodes.ASM9, next);
            this.type = type;
        }

        /** A buffer takes more of its pool than its length, where the class says how much. */
        @Override
        public FieldVisitor visitField(
                int access, String name, String descriptor, @Nullable String signature, @Nullable Object value) {
            if (descriptor.equals("I")
                    && (access & Opcodes.ACC_STATIC) == 0
                    && (name.equals("maxLength")
                            || name.equals("maxFastCapacity")
                            || (name.equals("length") && size == null))) {
                size = name;
            }
            return super.visitField(access, name, descriptor, signature, value);
        }

        @Override
        public MethodVisitor visitMethod(
                int access,
                String name,
                String descriptor,
                @Nullable String signature,
                String @Nullable [] exceptions) {
            MethodVisitor code = super.visitMethod(access, name, descriptor, signature, exceptions);
            String field = size;
            if (field == null || (access & (Opcodes.ACC_STATIC | Opcodes.ACC_ABSTRACT)) != 0) {
                return code;
            } else if (name.equals(type.endsWith("/PooledByteBuf") ? "init0" : "init")) {
                lends = true;
                return new MethodVisitor(Opcodes.ASM9, code) {
                    @Override
                    public void visitInsn(int opcode) {
                        if (opcode == Opcodes.RETURN) {
                            callHook(code, field);
                        }
                        super.visitInsn(opcode);
                    }
                };
            } else if (name.equals("deallocate") && descriptor.equals("()V")) {
                takesBack = true;
                return new MethodVisitor(Opcodes.ASM9, code) {
                    @Override
                    public void visitCode() {
                        super.visitCode();
                        callHook(code, null);
                    }
                };
            }
            return code;
        }

        private void callHook(MethodVisitor code, @Nullable String sizeField) {
            code.visitFieldInsn(Opcodes.GETSTATIC, HOLDER, FIELD, "L" + HOOK + ";");
            code.visitVarInsn(Opcodes.ALOAD, 0);
            if (sizeField == null) {
                code.visitInsn(Opcodes.ICONST_0);
            } else {
                code.visitVarInsn(Opcodes.ALOAD, 0);
                code.visitFieldInsn(Opcodes.GETFIELD, type, sizeField, "I");
            }
            code.visitMethodInsn(Opcodes.INVOKEINTERFACE, HOOK, "accept", "(Ljava/lang/Object;I)V", true);
        }
    }
}
