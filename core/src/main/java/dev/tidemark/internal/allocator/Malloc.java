package dev.tidemark.internal.allocator;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.base.Basis;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The native allocator.
 *
 * @param inUse what it counts as handed out, resident or not
 * @param arenas how many arenas there are, if the allocator has such
 * @param trimmable freed resident bytes in whole pages that a trim can reach
 * @param sizes the block sizes that hold the most, largest first
 */
public record Malloc(
        String allocator,
        @Nullable String version,
        @Nullable Long inUse,
        Basis basis,
        @Nullable Integer arenas,
        @Nullable Long trimmable,
        List<Blocks> sizes) {
    public static final String GLIBC = "glibc";
    public static final String JEMALLOC = "jemalloc";
    public static final String TCMALLOC = "tcmalloc";
    public static final String MIMALLOC = "mimalloc";

    /** How many block sizes a look keeps. */
    public static final int MAX_SIZES = 40;

    public Malloc {
        sizes = List.copyOf(sizes);
    }

    /** An allocator of which only the name is known. */
    public static Malloc named(String allocator) {
        return new Malloc(allocator, null, null, Basis.MEASURED, null, null, List.of());
    }

    /** Whether its own structures were read. Only that tells what a trim can reach. */
    public boolean walked() {
        return trimmable != null || arenas != null;
    }

    public boolean glibc() {
        return allocator.equals(GLIBC);
    }

    /** Whether it is one of the allocators that people preload in place of the C library's. */
    public boolean isReplacement() {
        return List.of(JEMALLOC, TCMALLOC, MIMALLOC).contains(allocator);
    }

    /** The live blocks of one size, which includes the allocator's header and rounding. */
    public record Blocks(long size, long count, long resident) {
        /** glibc may give a block of this size or more a mapping of its own, rounded up to pages. */
        public static final long MAY_BE_MAPPED = 128 * KIB;

        public long bytes() {
            return size * count;
        }
    }
}
