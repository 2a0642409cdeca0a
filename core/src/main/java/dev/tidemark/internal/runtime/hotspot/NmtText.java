package dev.tidemark.internal.runtime.hotspot;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.runtime.Nmt;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the output of {@code VM.native_memory summary}, JDK 8 to 25, in any scale. */
public final class NmtText {
    private static final String SIZE = "(\\d{1,18}(?:[KMG]?B)?)";
    private static final Pattern TOTAL = Pattern.compile("Total: reserved=" + SIZE + ", committed=" + SIZE);
    private static final Pattern CATEGORY =
            Pattern.compile("- +(\\S.{0,80}?) \\(reserved=" + SIZE + ", committed=" + SIZE);
    private static final Pattern ALLOCATED =
            Pattern.compile("\\((malloc|arena|tracking overhead)=" + SIZE + "[^#)]*(?:#(\\d{1,18}))?\\)");
    private static final Pattern MAPPED =
            Pattern.compile("\\((?:mmap|stack): reserved=" + SIZE + ", committed=" + SIZE);
    private static final Pattern PEAK = Pattern.compile("peak=" + SIZE + "(?: #(\\d{1,18}))?");

    private NmtText() {}

    /** JDK 8 has no scale for bytes. */
    static Optional<Nmt> ask(Function<String, List<String>> jcmd) {
        return parse(jcmd.apply("VM.native_memory summary scale=1"))
                .or(() -> parse(jcmd.apply("VM.native_memory summary scale=KB")));
    }

    /** The result is empty if the text has no total, as when tracking is off. */
    public static Optional<Nmt> parse(List<String> lines) {
        Matcher total = null;
        List<Builder> categories = new ArrayList<>();
        for (String raw : lines) {
            String line = raw.strip();
            Matcher totalLine = TOTAL.matcher(line);
            Matcher category = CATEGORY.matcher(line);
            if (totalLine.lookingAt()) {
                total = totalLine;
            } else if (category.lookingAt()) {
                categories.add(new Builder(category.group(1), bytes(category.group(2)), bytes(category.group(3))));
            } else if (!categories.isEmpty()) {
                categories.get(categories.size() - 1).detail(line);
            }
        }
        if (total == null) {
            return Optional.empty();
        }
        List<Nmt.NmtCategory> built = categories.stream()
                .map(Builder::build)
                .sorted(Comparator.comparingLong(Nmt.NmtCategory::committed).reversed())
                .toList();
        long malloced = built.stream().mapToLong(Nmt.NmtCategory::malloced).sum();
        return Optional.of(new Nmt(bytes(total.group(1)), bytes(total.group(2)), malloced, built));
    }

    /** Parses a size such as {@code 1024}, {@code 12KB} or {@code 3GB}. */
    public static long bytes(String size) {
        int power = size.endsWith("B") ? "KMG".indexOf(size.charAt(size.length() - 2)) + 1 : 0;
        int digits = size.length() - (size.endsWith("B") ? 1 : 0) - Math.min(power, 1);
        return (long)
                Math.min((double) Sizes.IMPOSSIBLE, Long.parseLong(size.substring(0, digits)) * Math.pow(KIB, power));
    }

    private static final class Builder {
        private final String type;
        private final long reserved;
        private final long committed;
        private long malloced;
        private long peak;
        private boolean anyPeak;
        private boolean peakMissing;
        private boolean mapped;
        private @Nullable Long blocks;
        private @Nullable Long countAtPeak;

        Builder(String type, long reserved, long committed) {
            this.type = type;
            this.reserved = reserved;
            this.committed = committed;
        }

        void detail(String line) {
            Matcher allocated = ALLOCATED.matcher(line);
            Matcher mapping = MAPPED.matcher(line);
            if (allocated.lookingAt()) {
                long bytes = bytes(allocated.group(2));
                malloced += bytes;
                if (allocated.group(1).equals("tracking overhead")) {
                    // This part has no peak of its own, and the category's would be below its present size without it.
                    peak += bytes;
                    return;
                }
                if (allocated.group(3) != null && allocated.group(1).equals("malloc")) {
                    blocks = Long.valueOf(allocated.group(3));
                }
                String count = addPeak(line, bytes, allocated.group(3));
                if (count != null && allocated.group(1).equals("malloc")) {
                    countAtPeak = Long.valueOf(count);
                }
            } else if (mapping.lookingAt()) {
                mapped = true;
                addPeak(line, bytes(mapping.group(2)), null);
            }
        }

        /** Returns the count at the peak, where the line gives one. */
        private @Nullable String addPeak(String line, long now, @Nullable String countNow) {
            Matcher past = PEAK.matcher(line);
            boolean earlier = past.find();
            if (!earlier && !line.contains("at peak")) {
                peakMissing = true;
                return null;
            }
            anyPeak = true;
            peak += earlier ? bytes(past.group(1)) : now;
            return earlier ? past.group(2) : countNow;
        }

        /** HotSpot keeps no peak of reserved address space. */
        Nmt.NmtCategory build() {
            Long peakCommitted = anyPeak && !peakMissing ? Math.max(peak, committed) : null;
            return new Nmt.NmtCategory(
                    type,
                    reserved,
                    committed,
                    malloced,
                    blocks,
                    mapped ? null : peakCommitted,
                    peakCommitted,
                    countAtPeak);
        }
    }
}
