package dev.tidemark.cli.text;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.diagnosis.StackTotal;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The tables that every view of the tracker shares. */
final class TrackingText {
    private static final int FEW_OWNERS = 8;
    private static final int FEW_STACKS = 5;
    private static final int MANY_STACKS = 50;

    private TrackingText() {}

    static List<String> owners(Tracking tracking, Style style, boolean all) {
        return owners(tracking, style, all, "", owner -> "");
    }

    /** With one more column. */
    static List<String> owners(
            Tracking tracking, Style style, boolean all, String heading, Function<Owner, String> extra) {
        Table table = new Table(style, "lrrrrrr");
        table.add(
                Style.BOLD,
                tracking.run().fromStart() ? "Owners, in MiB" : "Owners since the tracker came, in MiB",
                "malloc",
                "blocks",
                "mapped",
                "peak",
                "blocks at peak",
                heading);
        Stream<Owner> shown = tracking.owners().stream()
                .filter(owner -> all ? owner.peak() > 0 : owner.peak() >= MIB / 10)
                .sorted(Comparator.comparingLong(owner -> -owner.peak()))
                .limit(all ? Long.MAX_VALUE : FEW_OWNERS);
        Stream.concat(shown, Stream.of(tracking.total()))
                .forEach(owner -> table.add(
                        owner.equals(tracking.total()) ? Style.BOLD : "",
                        LedgerText.shorten(owner.name(), all),
                        Sizes.mib(owner.live()),
                        Sizes.count(owner.liveBlocks()),
                        Sizes.mib(owner.mapped()),
                        Sizes.mib(owner.peak()),
                        Sizes.count(owner.blocksAtPeak()),
                        extra.apply(owner)));
        List<String> lines = new ArrayList<>(table.lines());
        long applications = tracking.sites().stream()
                .filter(Site::isApplications)
                .mapToLong(Site::live)
                .sum();
        if (applications >= MIB) {
            lines.addAll(style.wrap(
                    "",
                    "About " + Sizes.of(applications)
                            + " of libjvm.so's malloc is the application's, in direct buffers and Unsafe."));
        }
        if (tracking.owner(Owner.JVM).filter(jvm -> jvm.mapped() >= 10 * MIB).isPresent()) {
            lines.addAll(
                    style.wrap("", "What libjvm.so has mapped is the Java heap, metaspace and code, resident or not."));
        }
        Long most = tracking.gauges().directMax();
        if (most != null && tracking.gauges().directUsed() >= MIB) {
            lines.addAll(style.wrap(
                    "",
                    "Direct buffers take " + Sizes.of(tracking.gauges().directUsed()) + " of the " + Sizes.of(most)
                            + " that MaxDirectMemorySize allows."));
        }
        return lines;
    }

    /** The largest stacks, each by its nearest frames or with {@code all} in whole. None if all are small. */
    static List<String> stacks(Report report, Style style, boolean all) {
        List<StackTotal> totals = report.stacks().stream()
                .filter(total -> Math.max(total.live(), total.atPeak()) >= (all ? 1 : MIB))
                .limit(all ? MANY_STACKS : FEW_STACKS)
                .toList();
        Table table = new Table(style, "rrl");
        boolean peaks = totals.stream().anyMatch(total -> total.peak() != null);
        table.add(Style.BOLD, "MiB", peaks ? "at peak" : "", "Stacks, estimated from samples");
        for (StackTotal total : totals) {
            List<Frame> frames = total.frames();
            table.add(
                    "",
                    Sizes.mib(total.live()),
                    peaks ? Sizes.mib(total.atPeak()) : "",
                    total.library()
                            + (total.ofJvm()
                                    ? ", for the JVM itself"
                                    : frames.isEmpty()
                                            ? ", not sampled"
                                            : total.library().equals(Owner.JVM) ? ", for the application" : ""));
            Stream<Frame> nearest = Stream.concat(
                    Stream.ofNullable(total.line()),
                    frames.stream()
                            .filter(Frame.Java.class::isInstance)
                            .findFirst()
                            .or(() -> frames.stream().findFirst())
                            .stream());
            (all ? frames.stream() : total.ofJvm() ? Stream.<Frame>empty() : nearest.distinct())
                    .forEach(frame -> table.add(Style.DIM, "", "", "  " + frame.text()));
        }
        return totals.isEmpty() ? List.of() : table.lines();
    }

    /** The sections that have lines, with an empty line between them. */
    static String join(List<List<String>> sections) {
        return sections.stream()
                .filter(section -> !section.isEmpty())
                .map(section -> String.join("\n", section) + "\n")
                .collect(Collectors.joining("\n"));
    }

    static String about(Tracking.TrackedRun run, long pid) {
        return Style.plain("pid " + pid + (run.javaVersion().isEmpty() ? "" : "  JDK " + run.javaVersion()) + "  "
                + run.allocator());
    }
}
