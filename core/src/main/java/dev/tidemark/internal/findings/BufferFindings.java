package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.runtime.Census;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.Memory;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Blocks that Netty or NIO keeps on purpose, known by their size and number. */
final class BufferFindings {
    private final Memory memory;
    private final BlockGroup group;
    private final @Nullable Census census;

    BufferFindings(Memory memory, BlockGroup group) {
        this.memory = memory;
        this.group = group;
        this.census = memory.census();
    }

    /** Netty's chunks are 4 MiB from 4.1.76, and 16 MiB before. */
    boolean inNettyPool(List<ClassMatch> matches) {
        long power = Long.highestOneBit(group.leader().size());
        boolean chunkSized = group.round(4 * MIB) && (power == 4 * MIB || power == 16 * MIB);
        if (census == null) {
            return chunkSized && memory.has(Vm.Trait.USES_NETTY);
        }
        return (chunkSized && 2 * census.live().getOrDefault("io.netty.buffer.PoolChunk", 0L) >= group.objects())
                || matches.stream()
                        .anyMatch(match -> match.name().startsWith("io.netty.buffer.")
                                && match.name().endsWith("Chunk"));
    }

    Finding nettyPool(List<ClassMatch> matches) {
        return new Finding(
                Verdict.CACHE,
                "Netty's pooled allocator",
                group.resident(),
                group.share(memory)
                        + " is in the chunks of Netty's pooled allocator. A pool keeps its chunks, so a plateau is no leak; growth is.",
                List.of("Netty is loaded, and its chunks have this size: " + group.describe() + "."
                        + (matches.isEmpty() ? "" : " Live: " + ClassMatch.list(matches) + ".")),
                List.of(
                        "If it grows: a buffer is not released somewhere; -Dio.netty.leakDetection.level=advanced logs where.",
                        "To shrink it: lower -Dio.netty.allocator.numDirectArenas, or cap it with -XX:MaxDirectMemorySize."));
    }

    Optional<Row.Child> threadsWithOneEach() {
        boolean nio = memory.ledger().children(Kind.LIBRARIES).stream()
                        .anyMatch(library -> library.name().equals("libnio.so"))
                && !memory.has(Vm.Trait.NIO_CACHE_LIMITED)
                && (census == null
                        || census.live().getOrDefault("sun.nio.ch.Util$BufferCache", 0L) >= group.objects() - 1);
        if (!nio || group.objects() < 4 || group.leader().size() < BlockGroup.MAY_BE_MAPPED) {
            return Optional.empty();
        }
        return memory.ledger().children(Kind.THREAD_STACKS).stream()
                .filter(threads -> threads.count() != null && BlockGroup.near(threads.count(), group.objects()))
                .findFirst();
    }

    Finding perThread(Row.Child threads) {
        List<String> evidence = new ArrayList<>();
        evidence.add(group.describe() + ", and as many threads named " + threads.name() + ".");
        evidence.add(
                "NIO copies a heap buffer into a direct one to read or write it, and each thread keeps its largest.");
        List<String> advice = new ArrayList<>(
                List.of("Fix: -Djdk.nio.maxCachedBufferSize=262144, or read and write in smaller pieces."));
        if (census == null) {
            advice.add("Check: " + Findings.command(memory, "--classes")
                    + " (pauses the JVM) confirms that NIO holds them");
        }
        String summary =
                group.share(memory) + " is " + (census == null ? "most likely " : "") + "NIO's temporary buffers: "
                        + Sizes.count(group.objects(), "thread") + " times "
                        + Sizes.of(group.leader().size()) + ".";
        return new Finding(Verdict.CACHE, "NIO's buffer per thread", group.resident(), summary, evidence, advice);
    }
}
