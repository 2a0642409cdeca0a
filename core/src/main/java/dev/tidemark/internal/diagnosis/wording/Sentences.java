package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** Small pieces of English that several findings share. */
final class Sentences {
    private static final Duration ONE_DAY_IS_CLEAR = Duration.ofHours(12);

    private Sentences() {}

    /** {@code a, b and c}. */
    static String list(List<String> items) {
        int last = items.size() - 1;
        return last < 1
                ? String.join("", items)
                : String.join(", ", items.subList(0, last)) + " and " + items.get(last);
    }

    /** A title as the start of a sentence. A name has to stay as it is, so it cannot be capitalised. */
    static String start(String title) {
        return title.startsWith("the ") || title.startsWith("native memory")
                ? Character.toUpperCase(title.charAt(0)) + title.substring(1)
                : title.equals("RSS") ? title : "Memory in " + title;
    }

    /** {@code 393 MiB (61%)}. */
    static String share(long bytes, Evidence evidence) {
        return Sizes.of(bytes) + (bytes <= evidence.size() ? " (" + Sizes.percent(bytes, evidence.size()) + ")" : "");
    }

    /** {@code at 06:12:09 UTC, 45 s in}. */
    static String when(long millis, Events events) {
        if (!events.timed()) {
            return "in reading " + (millis / 1000 + 1);
        }
        String time = Instant.ofEpochMilli(millis)
                .truncatedTo(ChronoUnit.SECONDS)
                .toString()
                .replace('T', ' ')
                .replace("Z", " UTC");
        boolean days = events.watched().millis() > ONE_DAY_IS_CLEAR.toMillis();
        return "at " + (days ? time : time.substring(time.indexOf(' ') + 1))
                + (millis < events.watched().from()
                        ? ""
                        : ", "
                                + Sizes.span(Duration.ofMillis(
                                        millis - events.watched().from())) + " in");
    }

    static String command(String name, String options, Evidence evidence) {
        return ("tidemark " + name + " " + evidence.program().pidInCommand() + " " + options).strip();
    }
}
