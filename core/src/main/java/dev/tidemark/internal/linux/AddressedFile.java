package dev.tidemark.internal.linux;

import dev.tidemark.internal.image.Bytes;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Reads a process's {@code mem} or {@code pagemap}, which neither stops the process nor can write to it. */
public final class AddressedFile implements Bytes, Closeable {
    private final RandomAccessFile file;
    private final FileChannel channel;

    public AddressedFile(Proc process, String name) throws IOException {
        file = new RandomAccessFile(process.path(name).toFile(), "r");
        channel = file.getChannel();
    }

    @Override
    public int read(long address, ByteBuffer into) {
        try {
            return address < 0
                    ? 0
                    : Math.max(0, into.hasArray() ? readIntoHeap(address, into) : channel.read(into, address));
        } catch (IOException unmappedMeanwhile) {
            return 0;
        }
    }

    /** A channel would borrow direct memory for this, of which a program that we are inside may have none left. */
    private synchronized int readIntoHeap(long address, ByteBuffer into) throws IOException {
        file.seek(address);
        int count = file.read(into.array(), into.arrayOffset() + into.position(), into.remaining());
        into.position(into.position() + Math.max(0, count));
        return count;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
