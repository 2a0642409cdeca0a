package dev.tidemark.internal.runtime;

import java.util.Set;

/** How {@code java} reads its command line. */
public final class Launcher {
    private static final Set<String> VALUED = Set.of(
            "-cp",
            "-classpath",
            "--class-path",
            "-p",
            "--module-path",
            "--upgrade-module-path",
            "--add-modules",
            "--limit-modules",
            "--add-exports",
            "--add-opens",
            "--add-reads",
            "--patch-module",
            "--enable-native-access",
            "--source");

    private Launcher() {}

    /** Whether the next word is this option's value. */
    public static boolean takesValue(String option) {
        return VALUED.contains(option);
    }
}
