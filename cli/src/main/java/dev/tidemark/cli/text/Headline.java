package dev.tidemark.cli.text;

import dev.tidemark.cli.common.Figures;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Ending;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The first lines of a report: who it was, when, how it ended, and how large it got. */
public record Headline(String name, String about, List<String> sentences) {
    public Headline {
        sentences = List.copyOf(sentences);
    }

    public static Headline of(History history) {
        History.About about = history.about();
        String formats = String.join(", ", history.formats());
        return new Headline(
                Objects.requireNonNullElse(about.name(), formats),
                Stream.of(
                                about.pid() == null ? null : "pid " + about.pid(),
                                about.jvm(),
                                about.name() == null ? null : "(" + formats + ")")
                        .filter(Objects::nonNull)
                        .collect(Collectors.joining("  ")),
                Stream.of(
                                history.isDated() ? time(about) : uptime(about),
                                history.surroundings().signs().has(EndSigns.Sign.CRASH_LOG) ? null : about.event(),
                                levels(history))
                        .filter(Objects::nonNull)
                        .toList());
    }

    private static @Nullable String uptime(History.About about) {
        Long start = about.start();
        Long end = about.end();
        return start == null || end == null
                ? null
                : Sizes.span(Duration.ofMillis(end - start)) + ", from " + Sizes.span(Duration.ofMillis(start))
                        + " after the JVM's start.";
    }

    private static @Nullable String time(History.About about) {
        Long start = about.start();
        Long end = about.end();
        if (start == null || end == null) {
            return null;
        }
        Ending ending = about.ending();
        return (end > start ? Sizes.span(Duration.ofMillis(end - start)) + " from " : "At ")
                + Figures.moment(Instant.ofEpochMilli(start)) + "." + (ending == null ? "" : " " + ending(ending));
    }

    public static String ending(Ending ending) {
        Integer code = ending.code();
        return switch (ending.how()) {
            case STOPPED -> "The process was still running.";
            case EXITED ->
                code == null ? "The process exited by itself." : "The process exited with status " + code + ".";
            case KILLED ->
                code == null
                        ? "The process died abruptly."
                        : "The process was killed by "
                                + Ending.signalName(code - Ending.SIGNALLED)
                                + " (status " + code + ").";
            case ENDED -> "The process has ended.";
            case CUT -> "The recording has no end: it is still going, or its recorder was killed.";
        };
    }

    private static @Nullable String levels(History history) {
        History.Levels levels = history.levels();
        Long rss = levels.rss();
        Long limit = levels.limit();
        if (rss == null) {
            return limit == null ? null : "Container limit " + Sizes.of(limit) + ".";
        }
        Timeline container = history.timeline(Topic.CONTAINER);
        return (history.timelines().isEmpty() ? "RSS " : "Last RSS ") + Sizes.of(rss)
                + (levels.peakRss() == null ? "" : " (peak " + Sizes.mib(levels.peakRss()) + ")")
                + (limit == null
                        ? ""
                        : ", limit " + Sizes.mib(limit)
                                + (container.isEmpty()
                                        ? ""
                                        : ", of which the container used "
                                                + Sizes.percent(container.last().total(), limit)))
                + ".";
    }
}
