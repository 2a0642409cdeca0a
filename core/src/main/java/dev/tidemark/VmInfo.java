package dev.tidemark;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a JVM is, and its counters.
 *
 * @param main its main class or jar
 * @param arguments the options that the JVM was given, without those of the program; null if out of reach
 * @param counters those that are within reach
 */
public record VmInfo(
        long pid,
        String main,
        @Nullable String javaVersion,
        @Nullable String vmName,
        @Nullable String vmVersion,
        @Nullable String vmVendor,
        @Nullable String collector,
        @Nullable List<String> arguments,
        Map<Counter, Long> counters) {
    public VmInfo {
        arguments = arguments == null ? null : List.copyOf(arguments);
        counters = Map.copyOf(counters);
    }
}
