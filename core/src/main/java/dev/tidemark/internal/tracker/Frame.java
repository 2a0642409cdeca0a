package dev.tidemark.internal.tracker;

import dev.tidemark.internal.base.Names;

/** One frame of a sampled stack. */
public sealed interface Frame {
    /** {@code pkg.Class.method}, or a demangled symbol; empty if unknown. */
    String name();

    /** The name, and what else is known. */
    String text();

    /** Whether it is no call, but the method that its thread is compiling. */
    default boolean isCompiled() {
        return this instanceof Java java && java.line == Java.COMPILING;
    }

    /** The line is 0 if unknown. */
    record Java(String name, int line) implements Frame {
        /** In place of a line, this marks the method that the stack's thread is compiling. */
        public static final int COMPILING = 0xffff;

        @Override
        public String text() {
            return isCompiled()
                    ? "(compiling " + name + ")"
                    : name.isEmpty() ? "(unnamed Java frame)" : line > 0 ? name + ":" + line : name;
        }
    }

    /** The offset is an address in the module's ELF file, inside the instruction that made the call. */
    record Native(String name, Module module, long offset) implements Frame {
        @Override
        public String text() {
            return name.isEmpty()
                    ? module.name() + "+0x" + Long.toHexString(offset)
                    : name + " (" + module.name() + ")";
        }
    }

    /** A library as the watched process knew it. The build id is in hex, and empty if it has none. */
    record Module(String path, String buildId) {
        public String name() {
            return path.isEmpty() ? "(unknown library)" : Names.library(path.substring(path.lastIndexOf('/') + 1));
        }
    }
}
