package dev.tidemark.internal.findings;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.runtime.Census;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.Memory;
import java.util.ArrayList;
import java.util.List;

/** Malloc's blocks that a census showed to be waiting for a collection. */
final class GarbageFindings {
    static final String REUSE_BUFFERS =
            "Fix: reuse the buffers from ByteBuffer.allocateDirect, and set -XX:MaxDirectMemorySize so that a collection comes sooner.";

    private GarbageFindings() {}

    static Finding of(Memory memory, BlockGroup group, Census counted, long survivors) {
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

    /** The collection freed {@code freed} bytes. */
    static Finding ofManySizes(Memory memory, Census census, long freed) {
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
}
