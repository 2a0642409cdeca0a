package dev.tidemark.internal.linux;

import static dev.tidemark.internal.image.Pages.PAGE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Bytes;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.image.Pages;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** An address space made of byte arrays, which fails a test that reads a page that is not resident. */
public final class FakeProcess implements Pages, Bytes {
    private final Map<Long, ByteBuffer> pages = new HashMap<>();
    private final Map<Long, ByteBuffer> swap = new HashMap<>();
    private final List<Mapping> mappings = new ArrayList<>();
    private boolean swapsIn;

    public FakeProcess map(long start, long size, String path) {
        mappings.add(new Mapping(start, start + size, Mapping.READ | Mapping.WRITE, 0, 0, path, 0, 0, 0));
        return this;
    }

    /** Writing a word makes its page resident. */
    public void put(long address, long value) {
        pages.computeIfAbsent(address & -PAGE, page -> ByteBuffer.allocate(PAGE).order(ByteOrder.nativeOrder()))
                .putLong((int) (address % PAGE), value);
    }

    public void swapOut(long address) {
        Optional.ofNullable(pages.remove(address & -PAGE)).ifPresent(page -> swap.put(address & -PAGE, page));
    }

    /** From now on, a read brings a page back from swap. */
    public FakeProcess allowSwapIn() {
        swapsIn = true;
        return this;
    }

    @Override
    public boolean swapped(long page) {
        return swap.containsKey(page);
    }

    public long residentBytes() {
        return (long) PAGE * pages.size();
    }

    public MemoryReader reader() {
        List<Mapping> resident = mappings.stream()
                .map(mapping -> Mapping.listed(
                        mapping.start(),
                        mapping.end(),
                        mapping.flags(),
                        0,
                        mapping.path(),
                        (long) PAGE
                                * present(mapping.start(), mapping.end(), false).cardinality(),
                        0))
                .toList();
        return new MemoryReader(new AddressSpace(resident), this, this, (mapping, address, into) -> false, false);
    }

    @Override
    public BitSet present(long start, long end, boolean ownOnly) {
        BitSet present = new BitSet();
        for (long page = start; page < end; page += PAGE) {
            present.set((int) ((page - start) / PAGE), pages.containsKey(page));
        }
        return present;
    }

    @Override
    public int read(long address, ByteBuffer into) {
        int count = into.remaining();
        for (long at = address; into.hasRemaining(); ) {
            if (swapsIn && swapped(at & -PAGE)) {
                pages.put(at & -PAGE, swap.remove(at & -PAGE));
            }
            assertThat(pages.containsKey(at & -PAGE))
                    .as("a read at %x would fault a page in", at)
                    .isTrue();
            int length = (int) Math.min(into.remaining(), PAGE - at % PAGE);
            into.put(pages.get(at & -PAGE).array(), (int) (at % PAGE), length);
            at += length;
        }
        return count;
    }
}
