package dev.tidemark.agent.trace.weave;

import dev.tidemark.agent.trace.hit.MethodSite;
import dev.tidemark.agent.trace.hit.MethodSites;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Instruments the wanted methods of one class. */
final class ClassWeaver extends ClassVisitor {
    private final Wanted wanted;
    private String type = "";

    private boolean hasFrames;
    private boolean changed;

    private ClassWeaver(ClassWriter writer, Wanted wanted) {
        super(Opcodes.ASM9, writer);
        this.wanted = wanted;
    }

    /** Returns the new bytecode, or null if no method of the class is wanted. */
    static byte @Nullable [] weave(byte[] bytes, Wanted wanted) {
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, 0);
        ClassWeaver weaver = new ClassWeaver(writer, wanted);
        reader.accept(weaver, ClassReader.EXPAND_FRAMES);
        return weaver.changed ? writer.toByteArray() : null;
    }

    @Override
    public void visit(
            int version, int access, String name, String signature, @Nullable String superName, String[] interfaces) {
        super.visit(version, access, name, signature, superName, interfaces);
        type = name;

        hasFrames = (version & 0xffff) >= Opcodes.V1_6;
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String name, String descriptor, String signature, String[] exceptions) {
        MethodVisitor next = super.visitMethod(access, name, descriptor, signature, exceptions);
        MethodSite.Demand demand = wanted.demandOn(type, name);
        if (!demand.isWanted() || (access & Opcodes.ACC_ABSTRACT) != 0) {
            return next;
        }
        String obstacle = (access & Opcodes.ACC_NATIVE) != 0 ? "it is native" : Exempt.whyNot(type, name);
        MethodSite site =
                obstacle != null ? null : MethodSites.of(type, name, descriptor, (access & Opcodes.ACC_STATIC) != 0);
        if (site == null) {
            Skipped.add(type + "." + name, obstacle != null ? obstacle : "too many methods have been instrumented");
            return next;
        }
        site.demand(demand);
        changed = true;
        return new MethodWeaver(next, site, demand, descriptor, hasFrames);
    }
}
