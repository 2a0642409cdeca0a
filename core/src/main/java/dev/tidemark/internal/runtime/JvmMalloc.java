package dev.tidemark.internal.runtime;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a JVM's own structures say of the malloc that goes through it.
 *
 * @param compiling the methods that the optimizing compiler has been at for a while, the oldest first
 * @param leftByCompiler about so much of what glibc keeps was last used by the compilers
 * @param hugeMethod a compiled method that is far longer than any other, if they have or left much
 * @param direct the most that the JDK or Netty counts against {@code MaxDirectMemorySize}
 * @param netty whether Netty is loaded, in any package
 */
public record JvmMalloc(
        List<Share> shares,
        List<String> compiling,
        long leftByCompiler,
        @Nullable String hugeMethod,
        @Nullable Long direct,
        @Nullable Long directMax,
        boolean netty) {
    public static final JvmMalloc UNKNOWN = new JvmMalloc(List.of(), List.of(), 0, null, null, null, false);

    public JvmMalloc {
        shares = List.copyOf(shares);
        compiling = List.copyOf(compiling);
    }

    /** Like NMT, it counts the bytes that were asked for, without the allocator's headers. */
    public record Share(JvmPart part, long allocated, long resident) {}
}
