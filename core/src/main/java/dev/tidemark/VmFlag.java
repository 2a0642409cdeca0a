package dev.tidemark;

import org.jspecify.annotations.Nullable;

/**
 * A {@code -XX} flag.
 *
 * @param type as HotSpot names it: {@code bool}, {@code uintx}, {@code ccstr} and so on
 * @param origin who set it last; null where JDK 8 does not say
 */
public record VmFlag(
        String name, String type, String value, @Nullable Origin origin, boolean writable) {
    /** Where a flag's value came from. */
    public enum Origin {
        DEFAULT,
        COMMAND_LINE,
        ENVIRONMENT,
        CONFIG_FILE,
        MANAGEMENT,
        ERGONOMIC,
        ATTACH,
        OTHER
    }
}
