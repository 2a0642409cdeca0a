package dev.tidemark.internal.findings;

import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import java.util.List;
import java.util.stream.Stream;

/** What a stack's memory is for, as far as its frames tell. The first that matches wins. */
public enum Use {
    NIO_CACHE("sun.nio.ch.Util.getTemporaryDirectBuffer"),
    // These match shaded copies too.
    NETTY_POOL("netty.buffer.PoolArena", "netty.buffer.AdaptivePoolingAllocator"),
    DIRECT("java.nio.DirectByteBuffer.<init>"),
    UNSAFE(".Unsafe.allocateMemory", ".Unsafe.reallocateMemory"),
    DEFLATE("java.util.zip.Deflater."),
    INFLATE("java.util.zip.Inflater."),
    DIRECTORY("UnixNativeDispatcher.opendir", "UnixNativeDispatcher.fdopendir"),
    /** The JVM's own bookkeeping. */
    JVM,
    LIBRARY;

    /** Deeper than this, a frame is only on the way to something else, such as loading a class. */
    private static final int MAX_DEPTH = 12;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> marks;

    Use(String... marks) {
        this.marks = List.of(marks);
    }

    static Use of(Site site) {
        List<String> names = site.frames().stream()
                .filter(Frame.Java.class::isInstance)
                .limit(MAX_DEPTH)
                .map(Frame::name)
                .toList();
        List<String> leaf = names.subList(0, Math.min(1, names.size()));
        boolean jvm = site.owner().equals(Owner.JVM);
        if (jvm && !UNSAFE.in(leaf)) {
            return JVM;
        }
        return jvm
                ? Stream.of(NIO_CACHE, NETTY_POOL, DIRECT)
                        .filter(use -> use.in(names))
                        .findFirst()
                        .orElse(UNSAFE)
                : Stream.of(DEFLATE, INFLATE, DIRECTORY)
                        .filter(use -> use.in(leaf))
                        .findFirst()
                        .orElse(LIBRARY);
    }

    private boolean in(List<String> names) {
        return names.stream().anyMatch(name -> marks.stream().anyMatch(name::contains));
    }
}
