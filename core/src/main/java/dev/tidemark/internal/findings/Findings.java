package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.runtime.Census;
import dev.tidemark.internal.sources.live.Baseline;
import dev.tidemark.internal.sources.live.Memory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Every diagnosis that one look, or two, can give. */
public final class Findings {
    private Findings() {}

    /** Most urgent first. With a baseline of the same process, a suspect that has grown is a leak. */
    public static List<Finding> of(Memory memory, @Nullable Baseline baseline) {
        return of(memory, baseline, List.of(), Set.of());
    }

    /**
     * Adds to the findings of a watch.
     *
     * @param settled the rows on which the watch leaves one look nothing to say
     */
    static List<Finding> of(Memory memory, @Nullable Baseline baseline, List<Finding> watched, Set<Kind> settled) {
        LookTrend trend = new LookTrend(memory, baseline);
        List<Finding> malloc = new ArrayList<>();
        // The tracker knows better than block sizes, if it saw most of the blocks being allocated.
        if (memory.census() != null || !HolderFindings.seesMost(memory)) {
            malloc.addAll(BlockFindings.of(memory, trend));
            NativeFindings.diffuse(memory, trend, malloc).ifPresent(malloc::add);
        } else {
            malloc.addAll(HolderFindings.of(memory, trend));
        }
        Map<Kind, List<Finding>> byRow = new EnumMap<>(Kind.class);
        byRow.put(Kind.MALLOC_IN_USE, malloc);
        byRow.put(Kind.MALLOC, malloc);
        byRow.put(Kind.THREAD_STACKS, RuntimeFindings.threads(memory, trend));
        byRow.put(
                Kind.METASPACE, RuntimeFindings.classes(memory, trend).stream().toList());
        byRow.put(
                Kind.UNATTRIBUTED,
                NativeFindings.unattributed(memory, trend).stream().toList());

        byRow.put(Kind.MAPPED_FILES, RuntimeFindings.mappedFiles(memory, trend));
        byRow.keySet().removeAll(settled);

        List<Finding> findings = new ArrayList<>(watched);
        byRow.forEach((kind, ofRow) -> {
            findings.addAll(kind == Kind.MALLOC ? List.of() : ofRow);
            if (baseline != null && kind != Kind.MAPPED_FILES) {
                GrowthFindings.of(memory, baseline, kind, ofRow).ifPresent(findings::add);
            }
        });
        NativeFindings.retained(memory).ifPresent(findings::add);
        SpikeFindings.of(memory).ifPresent(findings::add);
        findings.addAll(LimitFindings.of(memory, findings));
        return sorted(findings);
    }

    /** For a recording, which shows by itself whether something grows, and may outlive the process. */
    public static List<Finding> recorded(Memory memory) {
        return of(memory, null).stream()
                .map(finding -> new Finding(
                        finding.verdict(),
                        finding.subject(),
                        finding.bytes(),
                        finding.summary(),
                        finding.evidence(),
                        finding.advice().stream()
                                .filter(line -> !line.contains("--since"))
                                .map(line -> line.replaceAll("(tidemark \\w+|jcmd) " + memory.pid() + "\\b", "$1 PID"))
                                .toList(),
                        finding.frames()))
                .toList();
    }

    static List<Finding> sorted(List<Finding> findings) {
        return findings.stream()
                .sorted(Comparator.comparing(Finding::verdict).thenComparingLong(finding -> -finding.bytes()))
                .toList();
    }

    /** How to learn which code it is, unless the tracker is on the case already. */
    static List<String> whichCode(Memory memory) {
        return memory.vm() == null
                        || memory.tracking() != null
                        || !memory.access().attach()
                ? List.of()
                : List.of("Code: if it still grows, tidemark leaks " + memory.pid()
                        + " names the line that allocates it");
    }

    /** What the block sizes that give themselves away are, however little they hold. */
    public static Map<Long, String> knownSizes(Memory memory) {
        Map<Long, String> labels = new HashMap<>();
        for (BlockGroup group : BlockGroup.of(memory)) {
            KnownBlocks known = group.known();
            if (known != null) {
                group.sizes().forEach(blocks -> labels.put(blocks.size(), known.label()));
            } else if (BlockFindings.arenaChunks(memory, group)) {
                labels.put(group.leader().size(), "HotSpot's own working memory");
            }
        }
        return labels;
    }

    /** Whether malloc holds enough, in blocks that can be seen, for a count of objects to explain anything. */
    public static boolean worthACensus(Memory memory) {
        return !BlockFindings.dominant(memory).isEmpty()
                || (!memory.malloc().sizes().isEmpty()
                        && NativeFindings.diffuse(memory, new LookTrend(memory, null), List.of())
                                .isPresent());
    }

    /** Whether a figure matters for this process: at least {@code floor}, and a tenth of the process or 256 MiB. */
    static boolean large(Memory memory, long bytes, long floor) {
        return bytes >= floor && bytes >= Math.min(256 * MIB, memory.trueSize() / 10);
    }

    /** What a census shows of memory that is still there. */
    static String outlived(Census census) {
        return census.collected()
                ? "It outlived a full collection."
                : "The JVM refused to run a collection, so this may only be waiting for one.";
    }

    /** {@code 393 MiB (61%)}. */
    static String share(Memory memory, long bytes) {
        return Sizes.of(bytes) + " (" + Sizes.percent(bytes, memory.trueSize()) + ")";
    }

    static String command(Memory memory, String options) {
        return "tidemark memory " + memory.pid() + " " + options;
    }
}
