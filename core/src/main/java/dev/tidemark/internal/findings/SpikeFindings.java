package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.Memory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** A peak that has passed. One look shows that there was one, and with NMT whose it was, but not when. */
final class SpikeFindings {
    private static final long LEAST = 48 * MIB;

    private SpikeFindings() {}

    static Optional<Finding> of(Memory memory) {
        Nmt nmt = memory.nmt();
        List<Nmt.NmtCategory> fallen = nmt == null
                ? List.of()
                : nmt.categories().stream()
                        .filter(category -> !category.type().equals("Java Heap") && fall(category) >= LEAST)
                        .sorted(Comparator.comparingLong(category -> -fall(category)))
                        .toList();
        long peak = memory.footprint().peakRss();
        Long limit = memory.limit();
        boolean nearLimit = limit != null
                && peak >= limit / 10 * 9
                && peak - memory.rss() >= limit / 10
                && memory.trueSize() == memory.rss();
        if (fallen.isEmpty() && !nearLimit) {
            return Optional.empty();
        }
        List<String> evidence = new ArrayList<>();
        for (Nmt.NmtCategory category : fallen) {
            evidence.add("NMT: " + category.type() + " peaked at " + Sizes.of(category.committed() + fall(category))
                    + " and is now " + Sizes.of(category.committed()) + ".");
        }
        evidence.add("RSS peaked at " + Sizes.of(peak) + " and is now " + Sizes.of(memory.rss()) + ".");
        List<String> advice = new ArrayList<>(List.of("Limit: size it for the peak, not for now."));
        if (fallen.stream()
                .anyMatch(category -> List.of("Compiler", "Arena Chunk").contains(category.type()))) {
            advice.add(
                    "Fix: the JIT compilers took it, as they do at start; -XX:CICompilerCount=2 or -XX:TieredStopAtLevel=1 lowers it.");
        } else if (memory.vm() != null && !memory.has(Vm.Trait.NMT)) {
            advice.add(
                    "Who: with -XX:NativeMemoryTracking=summary, JDK 17 and later keep the peak of each part of the JVM");
        }
        String subject = fallen.isEmpty() ? "RSS" : fallen.get(0).type();
        long bytes = fallen.isEmpty() ? peak - memory.rss() : fall(fallen.get(0));
        return Optional.of(new Finding(
                Verdict.SPIKE,
                subject,
                bytes,
                (fallen.isEmpty() ? "" : "The JVM's category ") + subject + " was once " + Sizes.of(bytes)
                        + " higher than it is now.",
                evidence,
                advice));
    }

    private static long fall(Nmt.NmtCategory category) {
        return Objects.requireNonNullElse(category.peakCommitted(), 0L) - category.committed();
    }
}
