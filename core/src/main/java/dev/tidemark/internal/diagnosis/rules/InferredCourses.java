package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.AccountPeak;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Series;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A state has the course of each library, but of a stack only what it holds at the end, and when it took memory. The
 * library's course is lent to a group of its stacks if the others cannot account for it. Otherwise theirs stays unknown.
 *
 * @param all the library's exact bytes
 * @param members all of its stacks
 */
record InferredCourses(Series all, List<StackGrouping.Sampled> members) {
    /** A stack's times are in ticks, and rest on samples. */
    private static final long BLUR_MILLIS = 200;

    private static final long SHORTEST_COURSE_MILLIS = 1_000;

    Series of(List<StackGrouping.Sampled> stacks, long live, Interval taking, @Nullable AccountPeak peak) {

        if (live >= MIB && taking.millis() < SHORTEST_COURSE_MILLIS && all.size() >= Thresholds.READINGS_FOR_A_SHAPE) {
            return all.map((millis, bytes) -> millis < Math.min(taking.from(), all.end()) ? 0 : live);
        } else if (live < MIB || taking.millis() < SHORTEST_COURSE_MILLIS) {
            return Series.UNKNOWN;
        }
        long until = taking.to() + BLUR_MILLIS;
        // What a stack took at once at its start is no part of a course, and neither is the time that it shared with
        // one that is done.
        long from = taking.from() + taking.millis() / 10;
        Set<String> own = stacks.stream().map(member -> member.stack().name()).collect(Collectors.toSet());
        List<StackGrouping.Sampled> others = members.stream()
                .filter(other -> other.stack().marks().taking() != null
                        && !own.contains(other.stack().name()))
                .toList();
        for (StackGrouping.Sampled other : others) {
            long done = takingOf(other).to() + BLUR_MILLIS;
            from = done < taking.to() - taking.millis() / 3
                            && other.stack().bytes().last() >= live / 20
                    ? Math.max(from, done)
                    : from;
        }
        long rivals = 0;
        long ofJvm = 0;
        for (StackGrouping.Sampled other : others) {
            long held = takingOf(other).to() > from && takingOf(other).from() < until
                    ? other.stack().bytes().last()
                    : 0;
            rivals += held;
            ofJvm += other.entry().nature() == Nature.JVM ? held : 0;
        }
        Series floor = all.floor();
        long gained = floor.at(until) - floor.at(from);
        long expected = Sizes.share(live, Math.min(taking.millis(), until - from), taking.millis());
        boolean proven = gained - rivals >= Math.min(gained / 3, expected / 2);
        if (gained <= 0 || !(proven || (alike(expected, gained) && !alike(rivals - ofJvm, gained)))) {
            return Series.UNKNOWN;
        }
        // One fall may be another stack's. Falls are lent if they recur, to garbage, and to what held more at the peak.
        boolean falls = stacks.get(0).entry().nature() == Nature.FREED_BY_CLEANER
                || (peak != null && peak.bytes() > live + live / 5)
                || Fall.all(all.points(), live / 8).size() > 1;
        return lent(
                falls ? all : floor,
                live,
                taking,
                from,
                rivals < gained / 10 ? 1 : Math.min(1, (double) expected / gained),
                falls);
    }

    /**
     * The library's course from {@code from} on, scaled to a stack's share and made to end at what that holds. Before then the
     * stack is taken to have grown evenly, unless it has the library's falls, whose earlier teeth show that it is garbage.
     */
    private static Series lent(Series course, long live, Interval taking, long from, double share, boolean falls) {
        long until = taking.to() + BLUR_MILLIS;
        LongUnaryOperator at = millis -> Math.max(0, live - Math.round(share * (course.at(until) - course.at(millis))));
        long earliest = taking.from() - 2 * taking.millis() - 2 * SHORTEST_COURSE_MILLIS;
        return course.map((millis, bytes) -> {
            if (millis >= from || falls) {
                return millis >= until ? live : at.applyAsLong(Math.max(millis, earliest));
            }
            long taken = at.applyAsLong(from);
            long began = taking.from() - BLUR_MILLIS;

            return millis < began
                    ? 0
                    : Math.max(at.applyAsLong(millis), Sizes.share(taken, millis - began, from - began));
        });
    }

    /**
     * A recording reads the stacks less often than their library. Stacks that were nearly all of it at each reading are taken
     * to have had the same share in between, which shows steps and falls that their own readings miss.
     */
    Series between(Series own) {
        long last = own.last();
        boolean dominant = own.points().stream()
                .allMatch(reading -> all.at(reading.millis()) - reading.value() <= Math.max(last, reading.value()) / 5);
        if (own.size() < 2 || all.size() < own.size() * 3 / 2 || last < MIB || !dominant) {
            return Series.UNKNOWN;
        }
        return all.map(
                (millis, bytes) -> millis >= own.end() ? last : Sizes.share(last, bytes, Math.max(last, all.last())));
    }

    private static Interval takingOf(StackGrouping.Sampled member) {
        return Objects.requireNonNull(member.stack().marks().taking());
    }

    private static boolean alike(long bytes, long gained) {
        return 3 * gained >= 2 * bytes && 2 * gained <= 3 * bytes;
    }
}
