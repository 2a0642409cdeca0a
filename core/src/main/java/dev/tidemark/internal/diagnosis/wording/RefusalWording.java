package dev.tidemark.internal.diagnosis.wording;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.rules.Shortage;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Makes the finding of a request that the kernel refused. It names only the limits that the crash report leaves in question. */
record RefusalWording(Refusal refusal) {
    private static final long FEW_MAPPINGS = 100;

    private static boolean isSet(@Nullable Long limit) {
        return limit != null && limit != Refusal.UNLIMITED;
    }

    Finding thread(Shortage shortage) {
        List<String> suspects = new ArrayList<>(List.of("the container's pids.max"));
        ulimit("-u", refusal.processes(), Sizes::count).ifPresent(suspects::add);
        ulimit("-v", refusal.addressSpace(), Sizes::of).ifPresent(suspects::add);
        suspects.add("kernel.threads-max");
        return ShortageWording.finding(
                shortage,
                "threads",
                "The kernel refused the JVM a thread.",
                List.of(),
                "Fix: check " + Sentences.list(suspects) + ".");
    }

    private static Optional<String> ulimit(String option, @Nullable Long limit, LongFunction<String> figure) {
        return limit == null
                ? Optional.of("ulimit " + option)
                : Optional.of("ulimit " + option + " (it is " + figure.apply(limit) + ")")
                        .filter(text -> isSet(limit));
    }

    Finding memory(Shortage shortage) {
        Long requested = refusal.requested();
        Long available = refusal.available();
        return ShortageWording.finding(
                shortage,
                "the system's memory",
                "The kernel refused the JVM " + (requested == null ? "memory" : Sizes.of(requested))
                        + ", which a container's limit never does.",
                available == null
                        ? List.of()
                        : List.of("The machine had " + Sizes.of(available) + " available, in memory and swap."),
                remedy(Objects.requireNonNullElse(requested, 0L), available));
    }

    private String remedy(long requested, @Nullable Long available) {
        Long mappingsLeft = refusal.mappingsLeft();
        Long uncommitted = refusal.uncommitted();
        if (available != null && available < requested + 64 * MIB) {
            return "Fix: the machine had too little left. Lower -Xms and -Xmx, run less on it, or add memory or swap.";
        } else if (mappingsLeft != null && mappingsLeft < FEW_MAPPINGS) {
            return "Fix: the process had as many mappings as vm.max_map_count allows. Raise that, or map fewer files and start fewer threads.";
        }
        List<String> suspects = new ArrayList<>();
        if (available == null) {
            suspects.add("free memory and swap");
        }
        ulimit("-v", refusal.addressSpace(), Sizes::of).ifPresent(suspects::add);
        ulimit("-d", refusal.data(), Sizes::of).ifPresent(suspects::add);
        if (uncommitted == null || uncommitted < requested + 64 * MIB) {
            suspects.add("whether vm.overcommit_memory is 2");
        }
        if (mappingsLeft == null) {
            suspects.add("vm.max_map_count");
        }
        return suspects.isEmpty()
                ? "Check: no limit in the crash report explains it. Another program may have held the memory for a moment."
                : "Fix: check " + Sentences.list(suspects) + ".";
    }
}
