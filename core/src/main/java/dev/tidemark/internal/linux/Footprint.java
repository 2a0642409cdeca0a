package dev.tidemark.internal.linux;

/**
 * The kernel's totals for a process.
 *
 * @param anonymous the part of RSS with no file behind it
 * @param sharedMemory this process's proportional share of tmpfs and memory files
 * @param hugePages the part of RSS that lies in transparent huge pages
 * @param hugetlb pages from the explicit huge-page pool, which the kernel leaves out of RSS
 */
public record Footprint(
        long rss, long peakRss, long pss, long swap, long anonymous, long sharedMemory, long hugePages, long hugetlb) {
    /** What the kernel cannot take back from this process without swap. */
    public long unreclaimable() {
        return anonymous + sharedMemory;
    }
}
