package dev.tidemark.internal.base;

import java.time.Duration;

/** Sizes and counts as people read them, the same in every locale. */
public final class Sizes {
    public static final long KIB = 1024;
    public static final long MIB = 1024 * KIB;
    public static final long GIB = 1024 * MIB;

    /** More than any address space, and little enough that a file's figures can be added up. */
    public static final long IMPOSSIBLE = 1L << 53;

    private Sizes() {}

    /** Writes a number with thousands separators: {@code 69,616}. */
    public static String count(long number) {
        StringBuilder text = new StringBuilder(Long.toString(number));
        int sign = number < 0 ? 1 : 0;
        for (int at = text.length() - 3; at > sign; at -= 3) {
            text.insert(at, ',');
        }
        return text.toString();
    }

    /** Writes a number and its noun, as in {@code 1 thread} or {@code 2,000 threads}. */
    public static String count(long number, String noun) {
        return count(number) + " " + noun + (number == 1 ? "" : "s");
    }

    /** Writes a size in MiB without the unit. It is whole from 10 up, and has one decimal below that. */
    public static String mib(long bytes) {
        long tenths = Math.round(Math.abs((double) bytes) * 10 / MIB);
        if (tenths >= 100) {
            return count(Math.round((double) bytes / MIB));
        }
        return (bytes < 0 && tenths > 0 ? "-" : "") + tenths / 10 + "." + tenths % 10;
    }

    /** Writes a size with its unit, as in {@code 393 MiB} or {@code 88 KiB}. */
    public static String of(long bytes) {
        return bytes > -MIB && bytes < MIB ? count(Math.round((double) bytes / KIB)) + " KiB" : mib(bytes) + " MiB";
    }

    public static String percent(long part, long whole) {
        return (whole <= 0 ? 0 : Math.round(100.0 * part / whole)) + "%";
    }

    /** Writes a time, as in {@code 45 s}, {@code 12 min} or {@code 3 h}. */
    public static String span(Duration duration) {
        long seconds = Math.max(1, duration.plusMillis(500).toSeconds());
        if (seconds < 120) {
            return seconds + " s";
        }
        return seconds < 7200 ? (seconds + 30) / 60 + " min" : count((seconds + 1800) / 3600) + " h";
    }

    /** Writes a rate, as in {@code 12 MiB/s}, {@code 40 MiB/min} or {@code 120 MiB/h}. */
    public static String rate(long bytes, Duration span) {
        long hourly = share(bytes, 3_600_000, Math.max(1, span.toMillis()));
        return hourly >= 3600 * MIB
                ? of(hourly / 3600) + "/s"
                : hourly >= 600 * MIB ? of(hourly / 60) + "/min" : of(hourly) + "/h";
    }

    /** Computes {@code total * part / whole} without overflow. */
    public static long share(long total, long part, long whole) {
        return whole <= 0 ? 0 : part == whole ? total : (long) ((double) total * part / whole);
    }

    public static long alignUp(long value, long alignment) {
        return (value + alignment - 1) & -alignment;
    }
}
