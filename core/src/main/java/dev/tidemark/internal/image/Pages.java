package dev.tidemark.internal.image;

import static dev.tidemark.internal.base.Sizes.GIB;

import dev.tidemark.internal.base.Sizes;
import java.util.BitSet;

/** Which of a process's pages are resident. */
public interface Pages {
    /** The unit in which residency is told. A larger page of the kernel's is several of these. */
    int PAGE = 4096;

    /**
     * One bit for each page of a page-aligned range, set where the page is in memory.
     *
     * @param ownOnly leaves out pages that are mapped more than once, above all the kernel's zero page, which is
     *     present wherever untouched memory was read and is no part of RSS
     */
    BitSet present(long start, long end, boolean ownOnly);

    boolean swapped(long page);

    /** The bytes of RSS in a range within one mapping. */
    default long resident(Mapping mapping, long start, long end) {
        if (mapping.rss() == 0 || mapping.rss() == mapping.size()) {
            return mapping.rss() == 0 ? 0 : end - start;
        }
        long pages = 0;
        for (long from = start & -PAGE; from < end; from += GIB) {
            long to = Math.min(Sizes.alignUp(end, PAGE), from + GIB);
            pages += present(from, to, !mapping.has(Mapping.HAS_SHARED_PAGES)).cardinality();
        }
        return Math.min(end - start, pages * PAGE);
    }
}
