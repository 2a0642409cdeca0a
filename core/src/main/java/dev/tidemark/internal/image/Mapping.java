package dev.tidemark.internal.image;

/**
 * One entry of {@code smaps}. Sizes are bytes.
 *
 * @param path the file or the kernel's label, without the "(deleted)" mark; empty for plain anonymous memory
 * @param flags a union of the constants here
 */
public record Mapping(long start, long end, int flags, long offset, long inode, String path, long rss, long pss) {
    public static final int READ = 1;
    public static final int WRITE = 1 << 1;
    public static final int EXECUTE = 1 << 2;
    public static final int SHARED = 1 << 3;
    public static final int DELETED = 1 << 4;
    /** {@code MAP_NORESERVE}: glibc's arenas have it up to 2.36, and HotSpot's ranges only while uncommitted. */
    public static final int NO_RESERVE = 1 << 5;
    /** Huge pages are off, which Linux 6.7 and later do to every thread stack. */
    public static final int NO_HUGE = 1 << 6;
    /** Some resident page is also mapped elsewhere, as after a fork. */
    public static final int HAS_SHARED_PAGES = 1 << 7;
    /** Some page of it is in swap. */
    public static final int HAS_SWAP = 1 << 8;

    public long size() {
        return end - start;
    }

    public boolean has(int flag) {
        return (flags & flag) != 0;
    }

    public boolean inaccessible() {
        return !has(READ | WRITE | EXECUTE);
    }

    public boolean file() {
        return path.startsWith("/");
    }

    /** Private memory with no file behind it, whether or not its owner gave it a label. */
    public boolean anonymous() {
        return !has(SHARED) && (path.isEmpty() || path.startsWith("[anon:"));
    }

    /** Anonymous memory that holds data: writable, and no code. */
    public boolean data() {
        return anonymous() && has(WRITE) && !has(EXECUTE);
    }

    public String fileName() {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    /** ZGC keeps the heap in a memory file, or on a huge-page file system. */
    public boolean zgcHeap() {
        return has(SHARED) && (path.startsWith("/memfd:java_heap") || path.contains("/java_heap."));
    }

    public boolean classArchive() {
        return path.endsWith(".jsa") || path.endsWith(".aot");
    }
}
