package dev.tidemark.agent.trace.weave;

import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.agent.trace.buffer.Callers;
import dev.tidemark.agent.trace.hit.Tracepoint;
import dev.tidemark.agent.trace.hit.Tracepoints;
import dev.tidemark.internal.tracing.PointType;
import dev.tidemark.internal.tracing.Template;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Implements the interface that gives a tracepoint its types. The class is hidden, so the JIT trusts its final field. */
public final class Binder {
    private static final String POINT = Type.getInternalName(Tracepoint.class);
    private static final String CALLER = Type.getInternalName(Caller.class);

    private Binder() {}

    public static <T> T bind(
            MethodHandles.Lookup lookup,
            Class<T> shape,
            String component,
            PointType type,
            int level,
            List<String> groups,
            String template) {
        List<Method> methods = Stream.of(shape.getMethods())
                .filter(method -> Modifier.isAbstract(method.getModifiers()) && !isQuery(method))
                .toList();
        if (!shape.isInterface()
                || shape.isSealed()
                || methods.size() != 1
                || methods.get(0).getReturnType() != void.class) {
            throw new IllegalArgumentException(shape.getName()
                    + " cannot be a tracepoint; give an interface with one void method, and perhaps boolean isOn()");
        }
        Type[] parameters = Type.getArgumentTypes(methods.get(0));
        String kinds =
                Stream.of(parameters).map(Binder::kind).map(String::valueOf).collect(Collectors.joining());
        return Callers.untraced(() -> {
            try {
                Class<?> made = lookup.defineHiddenClass(generate(lookup.lookupClass(), shape, methods.get(0)), true)
                        .lookupClass();
                Tracepoint point = Tracepoints.define(component, type, level, groups, template, kinds);
                return shape.cast(lookup.findConstructor(made, MethodType.methodType(void.class, Tracepoint.class))
                        .invoke(point));
            } catch (IllegalArgumentException | IllegalStateException misfit) {
                throw misfit;
            } catch (Throwable denied) {
                throw new IllegalArgumentException(
                        lookup.lookupClass().getName() + " cannot implement " + shape.getName()
                                + "; give the component MethodHandles.lookup() of a class that can",
                        denied);
            }
        });
    }

    private static boolean isQuery(Method method) {
        return method.getName().equals("isOn")
                && method.getParameterCount() == 0
                && method.getReturnType() == boolean.class;
    }

    private static char kind(Type parameter) {
        return switch (parameter.getSort()) {
            case Type.BOOLEAN -> Template.BOOLEAN;
            case Type.CHAR -> Template.CHAR;
            case Type.BYTE, Type.SHORT, Type.INT -> Template.INT;
            case Type.LONG -> Template.LONG;
            case Type.FLOAT, Type.DOUBLE -> Template.DOUBLE;
            default -> Template.TEXT;
        };
    }

    private static byte[] generate(Class<?> host, Class<?> shape, Method method) {
        String name = Type.getInternalName(host) + "$Tracepoint";
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(Opcodes.V17, Opcodes.ACC_FINAL, name, null, "java/lang/Object", new String[] {
            Type.getInternalName(shape)
        });
        writer.visitField(Opcodes.ACC_PRIVATE | Opcodes.ACC_FINAL, "point", "L" + POINT + ";", null, null);

        MethodVisitor code = writer.visitMethod(0, "<init>", "(L" + POINT + ";)V", null, null);
        code.visitVarInsn(Opcodes.ALOAD, 0);
        code.visitMethodInsn(Opcodes.INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
        code.visitVarInsn(Opcodes.ALOAD, 0);
        code.visitVarInsn(Opcodes.ALOAD, 1);
        code.visitFieldInsn(Opcodes.PUTFIELD, name, "point", "L" + POINT + ";");
        end(code, Opcodes.RETURN);

        code = writer.visitMethod(Opcodes.ACC_PUBLIC, "isOn", "()Z", null, null);
        pushPoint(code, name);
        code.visitMethodInsn(Opcodes.INVOKEVIRTUAL, POINT, "isOn", "()Z", false);
        end(code, Opcodes.IRETURN);

        generateCall(writer, name, method);
        return writer.toByteArray();
    }

    /** The test stands apart from the rest, so that it is small enough to be inlined even where it is cold. */
    private static void generateCall(ClassWriter writer, String name, Method method) {
        String descriptor = Type.getMethodDescriptor(method);
        Type[] parameters = Type.getArgumentTypes(method);
        MethodVisitor code = writer.visitMethod(Opcodes.ACC_PUBLIC, method.getName(), descriptor, null, null);
        Label off = new Label();
        pushPoint(code, name);
        code.visitMethodInsn(Opcodes.INVOKEVIRTUAL, POINT, "isOn", "()Z", false);
        code.visitJumpInsn(Opcodes.IFEQ, off);
        code.visitVarInsn(Opcodes.ALOAD, 0);
        int local = 1;
        for (Type parameter : parameters) {
            code.visitVarInsn(parameter.getOpcode(Opcodes.ILOAD), local);
            local += parameter.getSize();
        }
        code.visitMethodInsn(Opcodes.INVOKESPECIAL, name, "fire$", descriptor, false);
        endAt(code, off);

        code = writer.visitMethod(Opcodes.ACC_PRIVATE, "fire$", descriptor, null, null);
        Label busy = new Label();
        int caller = local;
        pushPoint(code, name);
        code.visitMethodInsn(Opcodes.INVOKEVIRTUAL, POINT, "caller", "()L" + CALLER + ";", false);
        code.visitInsn(Opcodes.DUP);
        code.visitVarInsn(Opcodes.ASTORE, caller);
        code.visitJumpInsn(Opcodes.IFNULL, busy);
        local = 1;
        for (int i = 0; i < parameters.length; local += parameters[i++].getSize()) {
            boolean primitive = parameters[i].getSort() < Type.ARRAY;
            code.visitVarInsn(Opcodes.ALOAD, caller);
            code.visitFieldInsn(
                    Opcodes.GETFIELD,
                    CALLER,
                    primitive ? "numbers" : "objects",
                    primitive ? "[J" : "[Ljava/lang/Object;");
            code.visitIntInsn(Opcodes.SIPUSH, i);
            code.visitVarInsn(parameters[i].getOpcode(Opcodes.ILOAD), local);
            MethodWeaver.widen(code, parameters[i]);
            code.visitInsn(primitive ? Opcodes.LASTORE : Opcodes.AASTORE);
        }
        pushPoint(code, name);
        code.visitVarInsn(Opcodes.ALOAD, caller);
        code.visitMethodInsn(Opcodes.INVOKEVIRTUAL, POINT, "fire", "(L" + CALLER + ";)V", false);
        endAt(code, busy);
    }

    private static void pushPoint(MethodVisitor code, String name) {
        code.visitVarInsn(Opcodes.ALOAD, 0);
        code.visitFieldInsn(Opcodes.GETFIELD, name, "point", "L" + POINT + ";");
    }

    private static void endAt(MethodVisitor code, Label label) {
        code.visitLabel(label);
        code.visitFrame(Opcodes.F_SAME, 0, null, 0, null);
        end(code, Opcodes.RETURN);
    }

    private static void end(MethodVisitor code, int opcode) {
        code.visitInsn(opcode);
        code.visitMaxs(0, 0);
    }
}
