package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.UserCode;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Survivors;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.tracker.Frame;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A line of the user's, and what the samples say that it has allocated of some live objects.
 *
 * @param frames its largest stack, leaf first
 * @param share of all that was sampled of these objects
 */
public record HeapLine(@Nullable Frame line, List<Frame> frames, long bytes, double share) {
    /** One sample can be chance, or a mix-up of two objects. */
    private static final int LEAST_SAMPLES = 3;

    private static final double LEAST_SHARE = 0.15;
    private static final int PERIODS = 4;

    public HeapLine {
        frames = List.copyOf(frames);
    }

    /** The lines that have filled these holders. */
    public static List<HeapLine> of(Evidence evidence, Holders holders, Predicate<Holder> wanted) {
        Set<String> keys =
                holders.holders().stream().filter(wanted).map(Holder::key).collect(Collectors.toSet());
        return leading(
                evidence,
                holders.heap().allocated().stream()
                        .filter(part -> keys.contains(part.holder()))
                        .toList());
    }

    /**
     * The lines whose survivors were born all through a time of growth. What a cache holds is all recent, and what a program
     * starts with is all old.
     */
    static List<HeapLine> steady(Evidence evidence, Trend trend) {
        List<Holders.Allocated> steady = new ArrayList<>();
        long until = Math.min(trend.until(), examinedUntil(evidence));
        for (List<Survivors> same : byLine(evidence, evidence.survivors(), Survivors::frames)) {
            long[] born = new long[PERIODS];
            List<Holders.Allocated> stacks = new ArrayList<>();
            for (Survivors stack : same) {
                List<Series.Reading> meanwhile = stack.born().stream()
                        .filter(sample -> sample.millis() >= trend.since() && sample.millis() < until)
                        .toList();
                meanwhile.forEach(sample -> born[
                                (int) Sizes.share(
                                                PERIODS, sample.millis() - trend.since(), trend.until() - trend.since())
                                        % PERIODS] +=
                        sample.value());
                stacks.add(new Holders.Allocated(
                        "",
                        stack.frames(),
                        meanwhile.stream().mapToLong(Series.Reading::value).sum(),
                        meanwhile.size()));
            }
            // The youngest have not been through a collection yet, and JFR keeps few of them, so the later half may
            // have little.
            long all = LongStream.of(born).sum();
            if (Math.min(born[0], born[1]) > all / 12 && born[2] + born[3] > 0) {
                steady.addAll(stacks);
            }
        }
        return leading(evidence, steady);
    }

    /** ZGC's young collections keep every sampled object, so under ZGC a sample shows nothing until an old collection has run. */
    private static long examinedUntil(Evidence evidence) {
        Vm vm = evidence.program().vm();
        if (vm == null || !"ZGC".equals(vm.collector())) {
            return Long.MAX_VALUE;
        }
        Series old = evidence.meter(Meter.OLD_COLLECTIONS);
        return old.points().stream()
                .filter(point -> point.value() < old.last())
                .mapToLong(Series.Reading::millis)
                .max()
                .orElse(Long.MIN_VALUE);
    }

    /** What a constructor allocates belongs to the line that has the {@code new}. */
    private static Optional<Frame.Java> lineOf(Evidence evidence, List<Frame> frames) {
        String main = evidence.program().main();
        Optional<Frame.Java> line = Catalogue.userFrame(frames, main);
        return line.filter(frame -> frame.name().endsWith(".<init>"))
                .flatMap(frame -> frames.stream()
                        .skip(frames.indexOf(frame))
                        .filter(caller -> !caller.name().endsWith(".<init>"))
                        .findFirst())
                .filter(caller ->
                        UserCode.isOwn(caller.name()) && !caller.name().contains("$$Lambda"))
                .filter(Frame.Java.class::isInstance)
                .map(Frame.Java.class::cast)
                .or(() -> line);
    }

    private static <T> Collection<List<T>> byLine(Evidence evidence, List<T> stacks, Function<T, List<Frame>> frames) {
        return stacks.stream()
                .collect(Collectors.groupingBy(
                        stack -> lineOf(evidence, frames.apply(stack)), LinkedHashMap::new, Collectors.toList()))
                .values();
    }

    private static List<HeapLine> leading(Evidence evidence, List<Holders.Allocated> stacks) {
        long all = stacks.stream().mapToLong(Holders.Allocated::bytes).sum();
        List<HeapLine> lines = new ArrayList<>();
        for (List<Holders.Allocated> same : byLine(evidence, stacks, Holders.Allocated::frames)) {
            long bytes = same.stream().mapToLong(Holders.Allocated::bytes).sum();
            List<Frame> frames = Collections.max(same, Comparator.comparingLong(Holders.Allocated::bytes))
                    .frames();
            if (!frames.isEmpty()
                    && bytes >= LEAST_SHARE * (double) all
                    && same.stream().mapToLong(Holders.Allocated::samples).sum() >= LEAST_SAMPLES) {
                lines.add(new HeapLine(
                        lineOf(evidence, frames).orElse(null), frames, bytes, (double) bytes / Math.max(1, all)));
            }
        }
        lines.sort(Comparator.comparingLong(line -> -line.bytes));
        return lines;
    }
}
