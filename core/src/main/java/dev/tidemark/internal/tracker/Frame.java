package dev.tidemark.internal.tracker;

import dev.tidemark.internal.base.Names;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One frame of a sampled stack. */
public sealed interface Frame {
    /** {@code pkg.Class.method}, or a demangled symbol; empty if unknown. */
    String name();

    /** The name, and what else is known. */
    String text();

    /** Reads a frame back from its {@link #text}. */
    static Frame parse(String text) {
        Matcher parts = Pattern.compile("(?s)(.*) \\(([^()]*)\\)|(.*)\\+0x(\\p{XDigit}{1,15})|(.*):(\\d{1,9})")
                .matcher(text);
        if (!parts.matches()) {
            return new Java(text, 0);
        } else if (parts.group(1) != null) {
            return new Native(parts.group(1), new Module(parts.group(2), ""), 0);
        }
        return parts.group(3) != null
                ? new Native("", new Module(parts.group(3), ""), Long.parseLong(parts.group(4), 16))
                : new Java(parts.group(5), Integer.parseInt(parts.group(6)));
    }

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
            if (name.isEmpty() && module.path().isEmpty() && offset == 0) {
                return "(a frame that the tracker had no room for)";
            }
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
