package dev.tidemark.cli.common;

import dev.tidemark.internal.base.Sizes;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Writes figures as table cells. One that is not known is a dash. */
public final class Figures {
    private Figures() {}

    public static String mib(@Nullable Long bytes) {
        return bytes == null ? "-" : Sizes.mib(bytes);
    }

    /** Writes a change in size, with its sign. */
    public static String signed(long bytes) {
        return (bytes < 0 ? "" : "+") + Sizes.of(bytes);
    }

    public static String cores(double cores) {
        long hundredths = Math.round(cores * 100);
        return hundredths / 100 + (hundredths % 100 < 10 ? ".0" : ".") + hundredths % 100;
    }

    /** Writes a time, as in {@code 120 ms}, {@code 12.3 s} or {@code 45 min}. */
    public static String time(@Nullable Duration time) {
        if (time == null) {
            return "-";
        }
        long millis = time.toMillis();
        if (millis < 1000) {
            return millis + " ms";
        }
        return millis < 600_000 ? millis / 1000 + "." + millis % 1000 / 100 + " s" : Sizes.span(time);
    }

    /** Writes the time since some start, as in {@code 0:02.5} or {@code 26:03:07.0}. */
    public static String clock(long millis) {
        Duration time = Duration.ofMillis(millis);
        String minutes = time.toHours() == 0
                ? String.valueOf(time.toMinutes())
                : String.format(Locale.ROOT, "%d:%02d", time.toHours(), time.toMinutesPart());
        return String.format(Locale.ROOT, "%s:%02d.%d", minutes, time.toSecondsPart(), time.toMillisPart() / 100);
    }

    public static String moment(Instant time) {
        return time.truncatedTo(ChronoUnit.SECONDS).toString();
    }

    /** Writes the first line of an answer, as in {@code app.jar pid 1379 JDK 17.0.15 G1}. */
    public static String title(
            Style style, String name, long pid, @Nullable String version, @Nullable String collector) {
        return style.paint(Style.BOLD, Style.plain(name))
                + Style.plain("  pid " + pid + (version == null ? "" : "  JDK " + version)
                        + (collector == null ? "" : "  " + collector));
    }
}
