package dev.tidemark.cli.common;

import java.util.Locale;

/** The words for constants, on the command line and in JSON. */
public final class Ids {
    private Ids() {}

    /** {@code PEAK_THREADS} is {@code peak-threads}. */
    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
