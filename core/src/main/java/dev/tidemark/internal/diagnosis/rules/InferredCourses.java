package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.AccountPeak;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Series;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A state has the course of each library, but of a stack only what it holds at the end, and when it took memory. The
 * library's course is lent to a group of its stacks if the others cannot account for it. Otherwise theirs stays unknown.
 */
final class InferredCourses {
    /** A stack's times are in ticks, and rest on samples. */
    private static final long BLUR_MILLIS = 200;

    private static final long SHORTEST_COURSE_MILLIS = 1_000;

    private final Series all;
    private final Series floor;
    private final List<StackGrouping.Sampled> members;

    /** What the library gained in some time, what the group would have gained at an even pace, what its rivals hold, and
     * what those would have gained that are not the JVM's own. */
    private record Gain(long library, long expected, long rivals, long rivalsExpected) {
        /** Either the rivals are too small to have taken it, or the group alone is of the right size. */
        boolean isOurs() {
            return library > 0
                    && (library - rivals >= Math.min(library / 3, expected / 2)
                            || (alike(expected) && !alike(rivalsExpected)));
        }

        boolean isEveryones() {
            return 5 * Math.abs(expected + rivalsExpected - library) <= library;
        }

        private boolean alike(long bytes) {
            return 3 * library >= 2 * bytes && 2 * library <= 3 * bytes;
        }

        double share() {
            return rivals < library / 10 ? 1 : Math.min(1, (double) expected / library);
        }
    }

    /** Takes the library's exact bytes, and all of its stacks. */
    InferredCourses(Series all, List<StackGrouping.Sampled> members) {
        this.all = all;
        this.floor = all.floor();
        this.members = members;
    }

    /** The course of stacks that hold {@code live} at the end, or {@link Series#UNKNOWN}. */
    Series of(List<StackGrouping.Sampled> stacks, long live, Interval taking, @Nullable AccountPeak peak) {
        if (live < MIB || all.size() < 2) {
            return Series.UNKNOWN;
        } else if (taking.millis() < SHORTEST_COURSE_MILLIS) {
            return ofYoungBlocks(live, taking);
        }
        Set<String> own = stacks.stream().map(member -> member.stack().name()).collect(Collectors.toSet());
        List<StackGrouping.Sampled> others = members.stream()
                .filter(other -> !own.contains(other.stack().name()))
                .toList();
        List<Fall> teeth = Fall.all(all.points(), live / 8);
        boolean alone = others.stream()
                        .mapToLong(other -> other.entry().nature() == Nature.JVM
                                ? 0
                                : other.stack().highest())
                        .sum()
                < live / 10;
        long end = taking.to() + BLUR_MILLIS;
        // Beside another stack's sawtooth, the last ramp is that one's.
        long until = teeth.size() > 1
                        && !alone
                        && all.last() - all.at(teeth.get(teeth.size() - 1).to())
                                > evenShare(
                                                live,
                                                taking,
                                                teeth.get(teeth.size() - 1).to(),
                                                end)
                                        * 2
                ? Math.min(end, teeth.get(teeth.size() - 1).to())
                : end;
        // What a stack took at once at its start is no part of a course, and an earlier rival blurs the earlier time.
        List<Long> starts = Stream.of(10, 3, 2)
                .map(part -> taking.from() + (until - taking.from()) / part)
                .toList();
        long middle = starts.get(starts.size() - 1);
        Gain late = gain(live, taking, others, middle, until);
        // A cache that filled early goes on allocating, but the later growth is not its own.
        long last = late.isOurs() || late.isEveryones() || late.library() < MIB ? until : middle;
        for (long from : starts) {
            Gain gain = gain(live, taking, others, from, last);
            if (from < last && gain.isOurs()) {
                // One fall may be another stack's. Falls are lent if they recur, to garbage, and to what held more at
                // the peak.
                boolean falls = alone
                        && (teeth.size() > 1
                                || stacks.get(0).entry().nature() == Nature.FREED_BY_CLEANER
                                || (peak != null && peak.bytes() > live + live / 5));
                return lent(
                        falls ? all : floor,
                        live,
                        taking,
                        new Interval(from, last),
                        gain.share(),
                        falls
                                ? teeth.size() > 1
                                        ? Long.MIN_VALUE
                                        : taking.from() - 2 * taking.millis() - 2 * SHORTEST_COURSE_MILLIS
                                : from);
            }
        }
        return Series.UNKNOWN;
    }

    /** Blocks that all came at one moment were a step, unless they replaced older ones, as a buffer that is reallocated does. */
    private Series ofYoungBlocks(long live, Interval taking) {
        long step = all.at(taking.to() + BLUR_MILLIS) - all.at(taking.from() - BLUR_MILLIS);
        if (step >= live / 2 && all.size() >= Thresholds.READINGS_FOR_A_SHAPE) {
            return all.map((millis, bytes) -> millis < Math.min(taking.from(), all.end()) ? 0 : live);
        }
        return live >= all.last() / 10 * 9
                ? all.map((millis, bytes) -> Sizes.share(live, bytes, Math.max(live, all.last())))
                : Series.UNKNOWN;
    }

    private Gain gain(long live, Interval taking, List<StackGrouping.Sampled> others, long from, long until) {
        long rivals = 0;
        long rivalsExpected = 0;
        for (StackGrouping.Sampled other : others) {
            Interval also = Objects.requireNonNullElse(other.stack().marks().taking(), new Interval(0, 0));
            long held = also.to() + BLUR_MILLIS > from && also.from() < until
                    ? other.stack().bytes().last()
                    : 0;
            rivals += held;
            rivalsExpected += other.entry().nature() == Nature.JVM ? 0 : evenShare(held, also, from, until);
        }
        return new Gain(floor.at(until) - floor.at(from), evenShare(live, taking, from, until), rivals, rivalsExpected);
    }

    private static long evenShare(long live, Interval taking, long from, long until) {
        return Sizes.share(
                live,
                Math.max(0, Math.min(until, taking.to()) - Math.max(from, taking.from())),
                Math.max(1, taking.millis()));
    }

    /**
     * The library's course during {@code known}, scaled to a stack's share and made to end at what that holds. Before then the
     * stack is taken to have grown evenly, unless it has the library's falls back to {@code earliest}, which show that it is garbage.
     */
    private static Series lent(Series course, long live, Interval taking, Interval known, double share, long earliest) {
        LongUnaryOperator at =
                millis -> Math.max(0, live - Math.round(share * (course.at(known.to()) - course.at(millis))));

        long began = taking.from() - BLUR_MILLIS;
        long taken = at.applyAsLong(known.from());
        return course.map((millis, bytes) -> {
            if (millis >= known.from() || earliest < known.from()) {
                return millis >= known.to() ? live : at.applyAsLong(Math.max(millis, earliest));
            }
            return millis < began
                    ? 0
                    : Math.max(at.applyAsLong(millis), Sizes.share(taken, millis - began, known.from() - began));
        });
    }

    /**
     * A recording reads the stacks less often than their library. Stacks that were nearly all of it, and of its changes, are taken
     * to have had the same share in between, which shows steps and falls that their own readings miss.
     */
    Series between(Series own) {
        long last = own.last();
        if (own.size() < 2 || all.size() < own.size() * 3 / 2 || last < MIB) {
            return Series.UNKNOWN;
        }
        LongSummaryStatistics others = own.points().stream()
                .mapToLong(reading -> all.at(reading.millis()) - reading.value())
                .summaryStatistics();
        LongSummaryStatistics ours =
                own.points().stream().mapToLong(Series.Reading::value).summaryStatistics();
        if (others.getMax() > last / 5
                || others.getMax() - Math.max(0, others.getMin()) > (ours.getMax() - ours.getMin()) / 4) {
            return Series.UNKNOWN;
        }
        return all.map(
                (millis, bytes) -> millis >= own.end() ? last : Sizes.share(last, bytes, Math.max(last, all.last())));
    }
}
