package dev.tidemark.internal.image;

/**
 * One entry of {@code smaps}. Sizes are bytes.
 *
 * @param path the file or the kernel's label, without the "(deleted)" mark; empty for plain anonymous memory
 * @param flags a union of the constants here
 * @param hugePages the part of {@code rss} that is in anonymous transparent huge pages
 */
public record Mapping(
        long start, long end, int flags, long offset, long inode, String path, long rss, long pss, long hugePages) {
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

    /** What the kernel puts after the path of a file that has been deleted. */
    public static final String DELETED_MARK = " (deleted)";

    /** The flags that permissions such as {@code rw-p} stand for. */
    public static int flags(String permissions) {
        return (permissions.contains("r") ? READ : 0)
                | (permissions.contains("w") ? WRITE : 0)
                | (permissions.contains("x") ? EXECUTE : 0)
                | (permissions.contains("s") ? SHARED : 0);
    }

    /** A mapping from a list that gives no PSS and no inode. Its name may end with the mark of a deleted file. */
    public static Mapping listed(long start, long end, int flags, long offset, String name, long rss, long hugePages) {
        boolean deleted = name.endsWith(DELETED_MARK);
        String path = deleted ? name.substring(0, name.length() - DELETED_MARK.length()) : name;
        long resident = Math.min(rss, end - start);
        return new Mapping(start, end, flags | (deleted ? DELETED : 0), offset, 0, path, resident, resident, hugePages);
    }

    public Mapping withFlag(int flag) {
        return new Mapping(start, end, flags | flag, offset, inode, path, rss, pss, hugePages);
    }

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

    /** Whether an allocator may have its blocks here. */
    public boolean holdsBlocks() {
        return data() || path.equals("[heap]");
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
