package dev.tidemark.agent.trace.weave;

import dev.tidemark.agent.trace.hit.MethodSite;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Puts the hook at a method's entry and exits. The new code has no branch and no local, so the method's frames stay true and
 * no class has to be loaded to compute any. It calls no method that can be traced, so it boxes nothing.
 */
final class MethodWeaver extends MethodVisitor {
    private static final int MORE_STACK = 9;

    private final MethodSite site;
    private final MethodSite.Demand demand;
    private final String descriptor;
    private final boolean hasFrames;
    private final boolean constructor;
    private final Label entry = new Label();
    private final Label start = new Label();
    private boolean numbered;

    /** A handler may not cover code that runs before a constructor has called {@code super}. */
    private boolean started;

    private boolean coverable = true;
    private int unconstructed;

    MethodWeaver(MethodVisitor next, MethodSite site, MethodSite.Demand demand, String descriptor, boolean hasFrames) {
        super(Opcodes.ASM9, next);
        this.site = site;
        this.demand = demand;
        this.descriptor = descriptor;
        this.hasFrames = hasFrames;
        this.constructor = site.method.equals("<init>");
    }

    @Override
    public void visitCode() {
        super.visitCode();
        super.visitLabel(entry);
        if (demand.needsArguments()) {
            pushArguments();
        } else {
            pushReceiver();
        }
        call(demand.needsArguments() ? MethodHook.ENTRY_WITH_ARGUMENTS : MethodHook.ENTRY);
        if (!constructor) {
            begin();
        }
    }

    /** A stack that is taken at the entry shows the method's first line. */
    @Override
    public void visitLineNumber(int line, Label at) {
        if (!numbered) {
            numbered = true;
            super.visitLineNumber(line, entry);
        }
        super.visitLineNumber(line, at);
    }

    private void begin() {
        started = true;
        super.visitLabel(start);
    }

    private void pushReceiver() {
        if (site.isStatic || constructor) {
            super.visitInsn(Opcodes.ACONST_NULL);
        } else {
            super.visitVarInsn(Opcodes.ALOAD, 0);
        }
    }

    private void pushArguments() {
        Type[] parameters = Type.getArgumentTypes(descriptor);
        super.visitIntInsn(Opcodes.SIPUSH, 2 + parameters.length);
        super.visitTypeInsn(Opcodes.ANEWARRAY, "java/lang/Object");
        pushPlace(0);
        pushReceiver();
        super.visitInsn(Opcodes.AASTORE);
        pushPlace(1);
        super.visitIntInsn(Opcodes.SIPUSH, parameters.length);
        super.visitIntInsn(Opcodes.NEWARRAY, Opcodes.T_LONG);
        storeParameters(parameters, true);
        super.visitInsn(Opcodes.AASTORE);
        storeParameters(parameters, false);
    }

    private void storeParameters(Type[] parameters, boolean primitives) {
        for (int i = 0, local = site.isStatic ? 0 : 1; i < parameters.length; local += parameters[i++].getSize()) {
            if ((parameters[i].getSort() < Type.ARRAY) == primitives) {
                pushPlace(primitives ? i : 2 + i);
                super.visitVarInsn(parameters[i].getOpcode(Opcodes.ILOAD), local);
                widen(mv, parameters[i]);
                super.visitInsn(primitives ? Opcodes.LASTORE : Opcodes.AASTORE);
            }
        }
    }

    private void pushPlace(int index) {
        super.visitInsn(Opcodes.DUP);
        super.visitIntInsn(Opcodes.SIPUSH, index);
    }

    /** Makes a long of a primitive on the stack. */
    static void widen(MethodVisitor code, Type type) {
        if (type.getSort() == Type.FLOAT) {
            code.visitInsn(Opcodes.F2D);
        }
        if (type.getSort() == Type.FLOAT || type.getSort() == Type.DOUBLE) {
            code.visitMethodInsn(Opcodes.INVOKESTATIC, "java/lang/Double", "doubleToRawLongBits", "(D)J", false);
        } else if (type.getSort() <= Type.INT) {
            code.visitInsn(Opcodes.I2L);
        }
    }

    /** Takes the payload off the stack. */
    private void call(int phase) {
        super.visitFieldInsn(Opcodes.GETSTATIC, Bridge.NAME, Bridge.FIELD, "L" + Bridge.TYPE + ";");
        super.visitInsn(Opcodes.SWAP);
        super.visitLdcInsn((site.number << MethodHook.PHASE_BITS) | phase);
        super.visitMethodInsn(Opcodes.INVOKEINTERFACE, Bridge.TYPE, "accept", "(Ljava/lang/Object;I)V", true);
    }

    @Override
    public void visitInsn(int opcode) {
        if (opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN && demand.needsExits()) {
            boolean withResult = demand.arguments() && opcode != Opcodes.RETURN;
            if (withResult) {
                pushResult(Type.getReturnType(descriptor));
            } else {
                super.visitInsn(Opcodes.ACONST_NULL);
            }
            call(withResult ? MethodHook.EXIT_WITH_RESULT : MethodHook.EXIT);
        }
        super.visitInsn(opcode);
    }

    private void pushResult(Type result) {
        super.visitInsn(result.getSize() == 2 ? Opcodes.DUP2 : Opcodes.DUP);
        if (result.getSort() < Type.ARRAY) {
            widen(mv, result);
            // From [value] by way of [array, array, 0, value] to [array].
            super.visitInsn(Opcodes.ICONST_1);
            super.visitIntInsn(Opcodes.NEWARRAY, Opcodes.T_LONG);
            super.visitInsn(Opcodes.DUP_X2);
            super.visitInsn(Opcodes.ICONST_0);
            super.visitInsn(Opcodes.DUP2_X2);
            super.visitInsn(Opcodes.POP2);
            super.visitInsn(Opcodes.LASTORE);
        }
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        unconstructed += opcode == Opcodes.NEW ? 1 : 0;
        super.visitTypeInsn(opcode, type);
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String called, boolean isInterface) {
        super.visitMethodInsn(opcode, owner, name, called, isInterface);
        if (constructor && name.equals("<init>")) {
            if (unconstructed > 0) {
                unconstructed--;
            } else if (started) {
                coverable = false;
            } else {
                begin();
            }
        }
    }

    @Override
    public void visitFrame(int type, int localCount, Object[] locals, int stackCount, Object[] stack) {
        for (int i = 0; started && i < localCount; i++) {
            coverable &= !Opcodes.UNINITIALIZED_THIS.equals(locals[i]);
        }
        super.visitFrame(type, localCount, locals, stackCount, stack);
    }

    /** Declared last, the handler gets only what none of the method's own takes. */
    @Override
    public void visitMaxs(int maxStack, int maxLocals) {
        if (demand.needsExits() && started && coverable) {
            Label handler = new Label();
            super.visitTryCatchBlock(start, handler, handler, null);
            super.visitLabel(handler);
            if (hasFrames) {
                super.visitFrame(Opcodes.F_NEW, 0, new Object[0], 1, new Object[] {"java/lang/Throwable"});
            }
            super.visitInsn(Opcodes.DUP);
            call(MethodHook.THROW);
            super.visitInsn(Opcodes.ATHROW);
        }
        super.visitMaxs(maxStack + MORE_STACK, maxLocals);
    }
}
