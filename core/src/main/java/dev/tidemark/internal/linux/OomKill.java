package dev.tidemark.internal.linux;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoField;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One kill from the kernel's log. A few lines of the report give only some of this.
 *
 * @param time as the log has it, or empty
 * @param pid as the host saw it
 * @param rss with {@code anonymous}, the sizes of the process at the kill
 * @param cgroup the path of the one that was full, or empty
 * @param wholeGroup whether all processes of the cgroup were killed with it
 * @param others the other processes that the kernel could have chosen, the largest first
 */
public record OomKill(
        String time,
        long pid,
        String name,
        @Nullable Long rss,
        @Nullable Long anonymous,
        Scope scope,
        String cgroup,
        boolean wholeGroup,
        @Nullable Long limit,
        @Nullable Container container,
        List<ProcessGroup> others) {
    private static final int FARTHEST_ZONE_HOURS = 15;

    public OomKill {
        others = List.copyOf(others);
    }

    /** What ran out of memory. */
    public enum Scope {
        CONTAINER,
        /** A cgroup above the process's own, such as its pod's. */
        PARENT,
        MACHINE,
        UNKNOWN
    }

    /** A JVM under another launcher cannot be told by its name. */
    public boolean isOfJava() {
        return name.equals("java") || name.equals("jsvc");
    }

    /** Whether it may have been at about that moment. The log's time zone is unknown, and often its year, or it has no clock at all. */
    public boolean mayBeAt(Instant moment) {
        String words = time.replace('T', ' ').replaceAll(" +", " ");
        int year = moment.atOffset(ZoneOffset.UTC).getYear();
        List<Duration> apart = IntStream.rangeClosed(year - 1, year + 1)
                .mapToObj(each -> parsed(words, each))
                .flatMap(Optional::stream)
                .map(at -> Duration.between(at, moment).abs())
                .toList();
        return apart.isEmpty() || Collections.min(apart).toHours() < FARTHEST_ZONE_HOURS;
    }

    private static Optional<Instant> parsed(String time, int usualYear) {
        try {
            return Optional.of(LocalDateTime.parse(
                            time,
                            new DateTimeFormatterBuilder()
                                    .appendPattern("[uuuu-MM-dd][MMM d] HH:mm:ss[ uuuu]")
                                    .parseDefaulting(ChronoField.YEAR, usualYear)
                                    .toFormatter(Locale.US))
                    .toInstant(ZoneOffset.UTC));
        } catch (DateTimeParseException noClock) {
            return Optional.empty();
        }
    }
}
