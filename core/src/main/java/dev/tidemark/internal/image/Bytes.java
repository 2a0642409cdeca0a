package dev.tidemark.internal.image;

import java.nio.ByteBuffer;

/** Raw access to a process's memory. */
public interface Bytes {
    /** Fills the buffer up to its limit from {@code address}, as far as it can, and returns the number of bytes read. */
    int read(long address, ByteBuffer into);
}
