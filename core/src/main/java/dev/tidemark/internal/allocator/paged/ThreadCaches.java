package dev.tidemark.internal.allocator.paged;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/**
 * The freed blocks that jemalloc keeps for each thread, and counts as in use. A thread has an array of bins among its
 * thread-local variables, and each bin has a stack of addresses that ends where the next one's begins.
 */
final class ThreadCaches {
    /** The thread-local variables are at the top of a thread's stack. */
    private static final long TOP = 32 * KIB;

    private static final int BIN = 24;
    private static final int LEAST_BINS = 16;
    private static final int MAX_BINS = 128;
    private static final long MAX_STACK = 64 * KIB;

    private ThreadCaches() {}

    /** The cached blocks, and those in which their addresses are kept. {@code run} gives the pages of the extent at an address. */
    static AddressSet blocks(MemoryReader reader, Claims claims, LongFunction<Claims.Range> run) {
        AddressSet blocks = new AddressSet(3);
        LongConsumer add = address -> {
            if (address > 0 && address < AddressMap.END) {
                blocks.add(address);
            }
        };
        for (Region stack : claims.all()) {
            for (long at = Math.max(stack.start(), stack.end() - TOP);
                    stack.kind() == Kind.THREAD_STACKS && at < stack.end();
                    at += Long.BYTES) {
                List<Claims.Range> bins = bins(reader, at);
                if (bins.size() >= LEAST_BINS) {
                    // A large block has entries only for its first and last pages, and the first bin is in the first.
                    add.accept(run.apply(bins.get(0).end()).start());
                    for (Claims.Range bin : bins) {
                        for (long slot = bin.start(); slot < bin.end(); slot += Long.BYTES) {
                            add.accept(reader.word(slot));
                        }
                    }
                    at += (long) BIN * bins.size() - Long.BYTES;
                }
            }
        }
        return blocks;
    }

    /** The filled part of each bin's stack, for as long as each lies just above the one before. */
    private static List<Claims.Range> bins(MemoryReader reader, long first) {
        List<Claims.Range> bins = new ArrayList<>();
        for (long at = first; bins.size() < MAX_BINS; at += BIN) {
            Claims.Range bin = filled(reader, at);
            long below =
                    bins.isEmpty() ? bin.start() : bins.get(bins.size() - 1).end();
            if (bin.size() < 0
                    || bin.size() > MAX_STACK
                    || bin.start() < below
                    || bin.start() - below > MAX_STACK
                    || !reader.pointsToData(bin.start())) {
                break;
            }
            bins.add(bin);
        }
        return bins;
    }

    /** In 5.3 a bin has the top of its stack, and the low 16 bits of the bottom. In 5.2 it has a count, and the bottom. */
    private static Claims.Range filled(MemoryReader reader, long bin) {
        long top = reader.word(bin);
        if (reader.pointsToData(top)) {
            return new Claims.Range(top, top + ((reader.uint16(bin + 20) - top) & 0xffff));
        }
        long bottom = reader.word(bin + 16);
        return new Claims.Range(bottom - 8L * reader.int32(bin + 4), bottom);
    }
}
