package dev.tidemark.internal.base;

import java.util.Locale;

/** How a figure is known. */
public enum Basis {
    MEASURED,
    ESTIMATED;

    /** The basis of a figure that rests on both. */
    public Basis and(Basis other) {
        return this == MEASURED ? other : ESTIMATED;
    }

    public String id() {
        return name().toLowerCase(Locale.ROOT);
    }
}
