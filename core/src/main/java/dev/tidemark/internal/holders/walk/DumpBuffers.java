package dev.tidemark.internal.holders.walk;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Gives the memory of a dump's direct buffers to those that hold them. A pool keeps what it has not lent. */
final class DumpBuffers {
    private final NavigableMap<Long, Block> blocks = new TreeMap<>();

    private static final class Block {
        final long size;
        long left;

        @Nullable
        Node owner;

        Block(long size) {
            this.size = size;
            this.left = size;
        }
    }

    /** A library can wrap a part of a block in a buffer that looks like one with memory of its own. */
    DumpBuffers(NavigableMap<Long, Long> capacities) {
        long end = 0;
        for (Map.Entry<Long, Long> buffer : capacities.entrySet()) {
            if (buffer.getKey() >= end) {
                blocks.put(buffer.getKey(), new Block(buffer.getValue()));
                end = buffer.getKey() + buffer.getValue();
            }
        }
    }

    /** Returns true if the range is only a part of a block. */
    boolean claim(long address, long length, Node node) {
        Map.Entry<Long, Block> entry = blocks.floorEntry(address);
        if (entry == null || length <= 0 || length > entry.getValue().size - (address - entry.getKey())) {
            return false;
        }
        Block block = entry.getValue();
        if (length == block.size) {
            block.owner = block.owner == null ? node : block.owner;
            return false;
        }
        long taken = Math.min(length, block.left);
        block.left -= taken;
        node.malloc += taken;
        node.sliced += taken;
        return true;
    }

    /** Returns the bytes of all the blocks that have a holder. */
    long settle() {
        long all = 0;
        for (Block block : blocks.values()) {
            if (block.owner != null) {
                block.owner.malloc += block.left;
            }
            all += block.owner == null ? block.size - block.left : block.size;
        }
        return all;
    }
}
