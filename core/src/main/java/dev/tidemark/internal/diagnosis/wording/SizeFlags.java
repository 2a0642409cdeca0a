package dev.tidemark.internal.diagnosis.wording;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.rules.Sizing;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The options for {@code java} that carry out a plan, in the form that the user has them in now. */
public final class SizeFlags {
    /** Below this limit, the JVM takes the heap's share from {@code MinRAMPercentage} instead. */
    private static final long SMALL_LIMIT = 256 * MIB;
    /** Below this limit, a JVM that is not told which collector to use takes Serial, and from it on G1. */
    private static final long SERVER_LIMIT = 1792 * MIB;

    private SizeFlags() {}

    public static List<String> of(Sizing sizing, Sizing.Plan plan) {
        Flags given = sizing.options();
        List<String> flags = new ArrayList<>();
        String share = String.format(
                Locale.ROOT, "%.1f", Math.floor(1000.0 * (double) plan.heap() / (double) plan.limit()) / 10);
        if (given.size("MaxHeapSize") == null && !given.text("MaxRAMPercentage").isEmpty()) {
            flags.add("-XX:MaxRAMPercentage=" + share);
            if (plan.limit() < SMALL_LIMIT || !given.text("MinRAMPercentage").isEmpty()) {
                flags.add("-XX:MinRAMPercentage=" + share);
            }
        } else {
            flags.add("-Xmx" + megabytes(plan.heap()));
        }
        // The JVM does not start with a first size above the largest, and one that was the largest is meant to stay so.
        Long initial = given.size("InitialHeapSize");
        if (initial != null && (initial > plan.heap() || initial.equals(given.size("MaxHeapSize")))) {
            flags.add("-Xms" + megabytes(plan.heap()));
        } else if (initial == null
                && !given.text("InitialRAMPercentage").isEmpty()
                && given.size("MaxHeapSize") == null) {
            flags.add("-XX:InitialRAMPercentage=" + share);
        }
        if (Stream.of("NewSize", "MaxNewSize")
                .map(given::size)
                .anyMatch(young -> young != null && young > plan.heap() - plan.live() * 5 / 4)) {
            flags.add("-Xmn" + megabytes(plan.heap() / 3));
        }
        Optional.ofNullable(plan.maxDirect()).ifPresent(max -> flags.add("-XX:MaxDirectMemorySize=" + megabytes(max)));
        String byDefault = plan.limit() < SERVER_LIMIT ? "Serial" : "G1";
        if (sizing.knowsOptions()
                && given.collector() == null
                && List.of("G1", "Serial").contains(sizing.collector())
                && !sizing.collector().equals(byDefault)) {
            flags.add("-XX:+Use" + sizing.collector() + "GC");
        }
        return flags;
    }

    private static String megabytes(long bytes) {
        return Sizes.alignUp(bytes, MIB) / MIB + "m";
    }
}
