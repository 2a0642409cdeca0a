package dev.tidemark.internal.image;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What is known of a process's memory, whether the process is running or only a record of it is left. */
public interface ProcessImage {
    AddressSpace space();

    /** Null if the contents of its memory cannot be read. */
    @Nullable
    MemoryReader reader();

    /** Null if nothing says where in a mapping its resident pages are. */
    @Nullable
    Residency residency();

    /** Whether {@link #residency} counts pages, and does not estimate. */
    boolean countsPages();

    /** The resident bytes of mappings that are missing from {@link #space}. */
    long unlisted();

    /** The kernel's name for each thread, by the id that the process itself sees. It is empty if they are not known. */
    Map<Long, String> threadNames();

    /** The id of the thread that runs on the process's first stack, or 0 if it is not known. */
    long firstThread();
}
