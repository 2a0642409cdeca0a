package dev.tidemark.internal.linux;

import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.image.Bytes;
import dev.tidemark.internal.image.Pages;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;

/** Reads {@code /proc/PID/pagemap}: eight bytes for each of the kernel's pages. Reading it touches no page. */
public final class Pagemap implements Pages, Closeable {
    private static final long PRESENT = 1L << 63;
    private static final long SWAPPED = 1L << 62;
    /** A guard that {@code MADV_GUARD_INSTALL} made counts as swapped too. */
    private static final long GUARD = 1L << 58;
    /** Linux has had this bit since 4.2. */
    private static final long EXCLUSIVE =
            System.getProperty("os.version", "").matches("([23]\\.|4\\.[01]\\D).*") ? 0 : 1L << 56;

    private final Bytes file;
    private final Closeable closer;
    private final int kernelPage;
    private final ByteBuffer entries = ByteBuffer.allocate(1 << 15).order(ByteOrder.nativeOrder());

    // An array is read much faster than a buffer by code that is not compiled yet.
    private final long[] words = new long[entries.capacity() / Long.BYTES];

    public Pagemap(Proc process) throws IOException {
        this(new AddressedFile(process, "pagemap"), PageSize.BYTES);
    }

    public <F extends Bytes & Closeable> Pagemap(F file, int kernelPage) {
        this.file = file;
        this.closer = file;
        this.kernelPage = kernelPage;
    }

    @Override
    public BitSet present(long start, long end, boolean ownOnly) {
        return having(ownOnly ? PRESENT | EXCLUSIVE : PRESENT, 0, start, end);
    }

    @Override
    public boolean swapped(long page) {
        return having(SWAPPED, GUARD, page, page + PAGE).get(0);
    }

    private synchronized BitSet having(long wanted, long unwanted, long start, long end) {
        int units = Math.toIntExact((end - start) / PAGE);
        BitSet found = new BitSet(units);
        long last = (end + kernelPage - 1) / kernelPage;
        for (long page = start / kernelPage; page < last; ) {
            entries.clear().limit((int) Math.min(entries.capacity(), 8 * (last - page)));
            int count = file.read(8 * page, entries) / 8;
            if (count <= 0) {
                break;
            }
            entries.clear().asLongBuffer().get(words, 0, count);
            for (int i = 0; (i = next(i, count, wanted | unwanted, wanted, true)) < count; ) {
                long first = ((page + i) * kernelPage - start) / PAGE;
                i = next(i, count, wanted | unwanted, wanted, false);
                found.set((int) Math.max(0, first), (int) Math.min(units, ((page + i) * kernelPage - start) / PAGE));
            }
            page += count;
        }
        return found;
    }

    /** The first entry from here on whose bits under the mask are, or are not, the wanted ones. */
    private int next(int from, int count, long mask, long wanted, boolean equal) {
        long[] all = words;
        int at = from;
        while (at < count && ((all[at] & mask) == wanted) != equal) {
            at++;
        }
        return at;
    }

    @Override
    public void close() throws IOException {
        closer.close();
    }
}
