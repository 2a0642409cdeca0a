package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.runtime.Census;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.Baseline;
import dev.tidemark.internal.sources.live.Memory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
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

    private final Memory memory;
    private final LookTrend trend;
    private final BlockGroup group;
    private final @Nullable Census census;
    private final BufferFindings buffers;

    private BlockFindings(Memory memory, LookTrend trend, BlockGroup group) {
        this.memory = memory;
        this.trend = trend;
        this.group = group;
        this.census = memory.census();
        this.buffers = new BufferFindings(memory, group);
    }

    static List<Finding> of(Memory memory, LookTrend trend) {
        return dominant(memory).stream()
                .map(group -> new BlockFindings(memory, trend, group).finding())
                .toList();
    }

    static List<BlockGroup> dominant(Memory memory) {
        return BlockGroup.of(memory).stream()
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
            return GarbageFindings.of(memory, group, census, survivors);
        }
        KnownBlocks known = group.known();
        List<ClassMatch> matches = census == null ? List.of() : matches(census, survivors);
        if (known != null) {
            return judged(known(known, matches));
        }
        if (buffers.inNettyPool(matches)) {
            return judged(buffers.nettyPool(matches));
        }
        return buffers.threadsWithOneEach()
                .filter(threads -> census != null || group.objects() >= TELLING_THREADS)
                .map(buffers::perThread)
                .map(cache -> trend.baseline() == null ? cache : trend.judge(cache, Verdict.CACHE, this::earlier))
                .orElseGet(() -> judged(unknown(matches)));
    }

    /** The collector has some untouched blocks of a round size, so the touched ones are tried on their own as well. */
    private List<ClassMatch> matches(Census counted, long survivors) {
        long touched = Math.min(
                survivors,
                Math.round((double) group.leader().resident() / group.leader().size()));
        long direct = counted.directBuffers();
        for (long objects : new long[] {survivors, touched}) {
            List<ClassMatch> matches = ClassMatch.find(counted.live(), objects);
            // A JVM has a few direct buffers for its own input and output.
            if (matches.isEmpty()
                    && objects > 0
                    && direct >= objects - objects / 50
                    && direct <= objects + Math.max(2, objects / 5)) {
                return List.of(new ClassMatch(ClassMatch.DIRECT_BUFFER, direct));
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
                this::earlier);
    }

    private long earlier(Baseline baseline) {
        return baseline.sizes().isEmpty() ? -1 : group.residentIn(baseline.sizes());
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
            evidence.add(Findings.outlived(census)
                    + (holders.isEmpty() ? "" : " Instances: " + ClassMatch.list(holders) + "."));
        } else if (memory.vm() != null) {
            advice.add("Who: " + Findings.command(memory, "--classes")
                    + " (pauses the JVM) names the classes that hold them, and shows whether a collection frees them");
        }
        return new Finding(
                Verdict.SUSPECT,
                known.label(),
                group.resident(),
                group.share(memory) + " in " + Sizes.count(group.objects()) + " " + known.label() + ".",
                evidence,
                advice);
    }

    private Finding unknown(List<ClassMatch> matches) {
        List<String> evidence = new ArrayList<>();
        List<String> advice = new ArrayList<>();
        String subject = "blocks of " + Sizes.count(group.leader().size()) + " bytes";
        String summary = group.share(memory) + " in " + group.describe();
        boolean direct = matches.stream().anyMatch(match -> match.name().equals(ClassMatch.DIRECT_BUFFER));
        if (census != null && !matches.isEmpty()) {
            subject = direct ? ClassMatch.DIRECT_BUFFER : matches.get(0).name();
            summary += ", matching the live " + subject + " objects";
            evidence.add(Findings.outlived(census) + " Instances: " + ClassMatch.list(matches) + ".");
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
            buffers.threadsWithOneEach()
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
}
