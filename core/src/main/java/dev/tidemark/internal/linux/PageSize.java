package dev.tidemark.internal.linux;

import dev.tidemark.internal.image.Pages;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;

/** The size of this kernel's pages, which on arm64 is 4, 16 or 64 KiB. */
public final class PageSize {
    private static final long AT_PAGESZ = 6;

    public static final int BYTES = read();

    private PageSize() {}

    private static int read() {
        try (InputStream in = new FileInputStream("/proc/self/auxv")) {
            ByteBuffer pairs = ByteBuffer.wrap(in.readAllBytes()).order(ByteOrder.nativeOrder());
            for (int at = 0; at + 16 <= pairs.limit(); at += 16) {
                if (pairs.getLong(at) == AT_PAGESZ) {
                    return (int) pairs.getLong(at + 8);
                }
            }
            return byOwnSize();
        } catch (IOException closed) {
            return byOwnSize();
        }
    }

    /** A Java that was given capabilities may not read its own {@code auxv}. Its size is there in bytes and in pages. */
    private static int byOwnSize() {
        long bytes = Fields.parse(Proc.text(Path.of("/proc/self/status"))).number("VmSize", 0);
        Long pages = Fields.count(Proc.text(Path.of("/proc/self/statm")).split(" ", 2)[0]);
        // The size may change a little between the two.
        return pages == null || pages == 0
                ? Pages.PAGE
                : (int) Math.max(Pages.PAGE, Long.highestOneBit(bytes / pages * 3 / 2));
    }
}
