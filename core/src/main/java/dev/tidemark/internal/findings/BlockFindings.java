package dev.tidemark.internal.findings;

import static dev.tidemark.internal.model.Sizes.KIB;
import static dev.tidemark.internal.model.Sizes.MIB;

import dev.tidemark.internal.model.Basis;
import dev.tidemark.internal.model.Census;
import dev.tidemark.internal.model.Finding;
import dev.tidemark.internal.model.Kind;
import dev.tidemark.internal.model.Memory;
import dev.tidemark.internal.model.Row;
import dev.tidemark.internal.model.Sizes;
import dev.tidemark.internal.model.Verdict;
import dev.tidemark.internal.model.Vm;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Names what holds malloc's memory from the sizes and counts of its blocks. */
final class BlockFindings {
    private static final long LEAST_UNKNOWN = 32 * MIB;
    private static final long LEAST_KNOWN = 16 * MIB;
    /** A buffer or two of a fixed size is how many healthy programs work. */
    private static final int FEW_BLOCKS = 4;

    private static final long LEAST_IN_FEW = 128 * MIB;
    /** Fewer blocks than this agree with the size of some pool by chance. */
    private static final int TELLING_THREADS = 16;

    private static final int MAX_FINDINGS = 4;
    /** The chunks that HotSpot's compilers work in, without NMT's header and with it. */
    private static final Set<Long> ARENA_CHUNKS = Set.of(32_752L, 32_768L, 32_784L);

    static final String REUSE_BUFFERS =
            "Fix: reuse the buffers from ByteBuffer.allocateDirect, and set -XX:MaxDirectMemorySize so that a collection comes sooner.";

    private final Memory memory;
    private final Trend trend;
    private final BlockGroup group;
    private final @Nullable Census census;

    private BlockFindings(Memory memory, Trend trend, BlockGroup group) {
        this.memory = memory;
        this.trend = trend;
        this.group = group;
        this.census = memory.census();
    }

    static List<Finding> of(Memory memory, Trend trend) {
        return dominant(memory).stream()
                .map(group -> new BlockFindings(memory, trend, group).finding())
                .toList();
    }

    static List<BlockGroup> dominant(Memory memory) {
        return BlockGroup.of(memory.malloc().sizes()).stream()
                .filter(group -> group.known() != null
                        ? Findings.large(memory, 2 * group.resident(), 2 * LEAST_KNOWN)
                        : Findings.large(
                                        memory,
                                        group.resident(),
                                        group.objects() < FEW_BLOCKS ? LEAST_IN_FEW : LEAST_UNKNOWN)
                                && !compilerAtWork(memory, group))
                .sorted(Comparator.comparingLong(group -> -group.resident()))
                .limit(MAX_FINDINGS)
                .toList();
    }

    /** A compilation can take this much for some seconds. Much more than that is worth a finding whoever holds it. */
    private static boolean compilerAtWork(Memory memory, BlockGroup group) {
        return arenaChunks(memory, group) && group.resident() < 128 * MIB;
    }

    static boolean arenaChunks(Memory memory, BlockGroup group) {
        long size = group.leader().size();
        return memory.vm() != null && ARENA_CHUNKS.contains(size) && (size == 32_752) != memory.has(Vm.Trait.NMT);
    }

    private Finding finding() {
        long survivors = census == null ? group.objects() : group.objectsIn(census.survivors());
        if (census != null && survivors <= group.objects() / 2) {
            return awaitingCollection(census, survivors);
        }
        KnownBlocks known = group.known();
        List<ClassMatch> matches = census == null ? List.of() : matches(census, survivors);
        if (known != null) {
            return judged(known(known, matches));
        }
        if (nettyPool(matches)) {
            return judged(pool(matches));
        }
        return threadsWithOneEach()
                .filter(threads -> census != null || group.objects() >= TELLING_THREADS)
                .map(this::buffersPerThread)
                .orElseGet(() -> judged(unknown(matches)));
    }

    /** The collector has some untouched blocks of a round size, so the touched ones are tried on their own as well. */
    private List<ClassMatch> matches(Census counted, long survivors) {
        long touched = Math.min(
                survivors,
                Math.round((double) group.leader().resident() / group.leader().size()));
        long buffers = counted.directBuffers();
        for (long objects : new long[] {survivors, touched}) {
            List<ClassMatch> matches = ClassMatch.find(counted.live(), objects);
            // A JVM has a few direct buffers for its own input and output.
            if (matches.isEmpty()
                    && objects > 0
                    && buffers >= objects - objects / 50
                    && buffers <= objects + Math.max(2, objects / 5)) {
                return List.of(new ClassMatch(ClassMatch.DIRECT_BUFFER, buffers));
            } else if (!matches.isEmpty()) {
                return matches;
            }
        }
        return List.of();
    }

    private Finding judged(Finding finding) {
        List<String> advice = new ArrayList<>(finding.advice());
        advice.addAll(Findings.whichCode(memory));
        return trend.judge(
                new Finding(
                        finding.verdict(),
                        finding.subject(),
                        finding.bytes(),
                        finding.summary(),
                        finding.evidence(),
                        advice),
                baseline -> baseline.sizes().isEmpty() ? -1 : group.residentIn(baseline.sizes()));
    }

    private String share() {
        return (memory.malloc().basis() == Basis.ESTIMATED ? "An estimated " : "")
                + Findings.share(memory, group.resident());
    }

    private Finding known(KnownBlocks known, List<ClassMatch> matches) {
        List<String> evidence = new ArrayList<>(List.of("Known by their sizes: " + group.describe() + "."));
        List<String> advice = new ArrayList<>(List.of(known.remedy()));
        if (census != null) {
            List<ClassMatch> holders = new ArrayList<>(matches);
            if (holders.stream().noneMatch(match -> match.name().equals(known.owner()))
                    && census.live().containsKey(known.owner())) {
                holders.add(new ClassMatch(known.owner(), census.live().getOrDefault(known.owner(), 0L)));
            }
            evidence.add(Findings.outlived(census) + (holders.isEmpty() ? "" : " Instances: " + list(holders) + "."));
        } else if (memory.vm() != null) {
            advice.add("Who: " + Findings.command(memory, "--classes")
                    + " (pauses the JVM) names the classes that hold them, and shows whether a collection frees them");
        }
        return new Finding(
                Verdict.SUSPECT,
                known.label(),
                group.resident(),
                share() + " in " + Sizes.count(group.objects()) + " " + known.label() + ".",
                evidence,
                advice);
    }

    private Finding unknown(List<ClassMatch> matches) {
        List<String> evidence = new ArrayList<>();
        List<String> advice = new ArrayList<>();
        String subject = "blocks of " + Sizes.count(group.leader().size()) + " bytes";
        String summary = share() + " in " + group.describe();
        boolean direct = matches.stream().anyMatch(match -> match.name().equals(ClassMatch.DIRECT_BUFFER));
        if (census != null && !matches.isEmpty()) {
            subject = direct ? ClassMatch.DIRECT_BUFFER : matches.get(0).name();
            summary += ", matching the live " + subject + " objects";
            evidence.add(Findings.outlived(census) + " Instances: " + list(matches) + ".");
            advice.add(
                    direct
                            ? "Fix: find what keeps these buffers (a heap dump shows the path), and cap them with -XX:MaxDirectMemorySize."
                            : "Fix: close or free each " + subject
                                    + " when done with it; a heap dump shows what keeps them.");
        } else if (census != null) {
            evidence.add(Findings.outlived(census));
            evidence.add(
                    group.objects() < ClassMatch.LEAST_OBJECTS
                            ? "The blocks are too few to be matched to a class."
                            : "No class has as many instances. Native code may hold them, or their Java owners were dropped without being closed.");
            if (2 * census.directBuffers() >= group.objects()) {
                evidence.add("They may also be among the " + Sizes.count(census.directBuffers(), "live direct buffer")
                        + ".");
            }
            advice.add("Fix: look for native objects that are never closed or freed.");
        } else if (memory.vm() != null) {
            threadsWithOneEach()
                    .ifPresent(threads -> evidence.add("As many threads are named " + threads.name()
                            + ", so these may be NIO's buffer per thread, which -Djdk.nio.maxCachedBufferSize caps."));
            if (group.round(4 * KIB)) {
                evidence.add("A round size, as direct buffers (ByteBuffer.allocateDirect) usually have."
                        + (memory.has(Vm.Trait.EXPLICIT_GC_DISABLED)
                                ? " Under -XX:+DisableExplicitGC, dropped ones wait for the next collection."
                                : ""));
            }
            advice.add("Who: " + Findings.command(memory, "--classes")
                    + " (pauses the JVM) looks for a class with as many instances");
        }
        if (!direct) {
            NativeFindings.foreignLibraries(memory).ifPresent(evidence::add);
        }
        return new Finding(Verdict.SUSPECT, subject, group.resident(), summary + ".", evidence, advice);
    }

    private Finding awaitingCollection(Census counted, long survivors) {
        KnownBlocks known = group.known();
        List<ClassMatch> matches = ClassMatch.find(counted.before(), group.objects());
        boolean direct = known == null && counted.directBuffersBefore() >= group.objects() - survivors;
        String subject = known != null
                ? known.label()
                : direct
                        ? ClassMatch.DIRECT_BUFFER
                        : matches.isEmpty() ? group.describe() : matches.get(0).name();
        List<String> evidence = new ArrayList<>();
        evidence.add("Before a full collection there were " + Sizes.count(group.objects()) + ", and after it "
                + Sizes.count(survivors) + ".");
        evidence.add("They were " + group.describe() + ".");
        List<String> advice = new ArrayList<>();
        if (direct) {
            advice.addAll(directBufferAdvice(memory));
        } else {
            advice.add(
                    known != null
                            ? known.remedy()
                            : "Fix: close each one when done with it, instead of leaving it to the collector.");
        }
        long freed = Sizes.share(group.resident(), group.objects() - survivors, group.objects());
        String summary = Findings.share(memory, freed) + " in " + subject
                + " was only waiting for a collection, which freed it. This is not a leak, but it builds up again.";
        return new Finding(Verdict.AWAITING_GC, subject, freed, summary, evidence, advice);
    }

    /** For blocks of many sizes, of which the collection freed {@code freed} bytes. */
    static Finding awaitingCollection(Memory memory, Census census, long freed) {
        String summary = Findings.share(memory, freed)
                + " of malloc was only waiting for a collection, which freed it. This is not a leak, but it builds up again.";
        List<String> advice = new ArrayList<>(directBufferAdvice(memory));
        advice.add(
                "Also: close zip streams and native objects when done with them, instead of leaving them to the collector.");
        return new Finding(
                Verdict.AWAITING_GC,
                "malloc",
                freed,
                summary,
                List.of("Before it there were " + Sizes.count(census.directBuffersBefore(), "direct buffer") + "."),
                advice);
    }

    static List<String> directBufferAdvice(Memory memory) {

        String flag =
                "Flag: replace -XX:+DisableExplicitGC with -XX:+ExplicitGCInvokesConcurrent; it blocks the collection that allocateDirect asks for.";
        return memory.has(Vm.Trait.EXPLICIT_GC_DISABLED) ? List.of(REUSE_BUFFERS, flag) : List.of(REUSE_BUFFERS);
    }

    /** Netty's chunks are 4 MiB from 4.1.76, and 16 MiB before. */
    private boolean nettyPool(List<ClassMatch> matches) {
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

    private Finding pool(List<ClassMatch> matches) {
        return new Finding(
                Verdict.CACHE,
                "Netty's pooled allocator",
                group.resident(),
                share()
                        + " is in the chunks of Netty's pooled allocator. A pool keeps its chunks, so a plateau is no leak; growth is.",
                List.of("Netty is loaded, and its chunks have this size: " + group.describe() + "."
                        + (matches.isEmpty() ? "" : " Live: " + list(matches) + ".")),
                List.of(
                        "If it grows: a buffer is not released somewhere; -Dio.netty.leakDetection.level=advanced logs where.",
                        "To shrink it: lower -Dio.netty.allocator.numDirectArenas, or cap it with -XX:MaxDirectMemorySize."));
    }

    private Optional<Row.Child> threadsWithOneEach() {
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

    private Finding buffersPerThread(Row.Child threads) {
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
        String summary = share() + " is " + (census == null ? "most likely " : "") + "NIO's temporary buffers: "
                + Sizes.count(group.objects(), "thread") + " times "
                + Sizes.of(group.leader().size()) + ".";
        return new Finding(Verdict.CACHE, "NIO's buffer per thread", group.resident(), summary, evidence, advice);
    }

    private static String list(List<ClassMatch> matches) {
        return matches.stream().map(ClassMatch::describe).collect(Collectors.joining(", "));
    }
}
