package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.BlockGroup;
import dev.tidemark.internal.runtime.Census;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** A class with as many instances as a group has objects. */
public record ClassMatch(String name, long instances) {
    public static final String DIRECT_BUFFER = "java.nio.DirectByteBuffer";

    /** With fewer, some class always has as many instances. */
    public static final long LEAST_OBJECTS = 8;

    private static final int MAX_BLOCKS_EACH = 4;
    private static final int MAX_MATCHES = 3;

    /** The best matches first. The JDK's collections and cleaners come in any number, so they are no evidence. */
    static List<ClassMatch> find(Map<String, Long> instances, long objects) {
        // An object may hold several blocks of one size, but with small counts something always divides.
        int most = objects >= 400 ? MAX_BLOCKS_EACH : 1;
        for (int each = 1; each <= most && objects >= LEAST_OBJECTS; each++) {
            long wanted = objects / each;
            List<ClassMatch> matches = instances.entrySet().stream()
                    .filter(entry -> BlockGroup.near(entry.getValue(), wanted) && mayOwnNativeMemory(entry.getKey()))
                    .map(entry -> new ClassMatch(
                            entry.getKey().equals(Census.DEALLOCATOR) ? DIRECT_BUFFER : entry.getKey(),
                            entry.getValue()))
                    .sorted(Comparator.<ClassMatch>comparingLong(match -> Math.abs(match.instances - wanted))
                            .thenComparing(match -> match.name.contains("$"))
                            .thenComparing(ClassMatch::name))
                    .limit(MAX_MATCHES)
                    .toList();
            if (!matches.isEmpty()) {
                return matches;
            }
        }
        return List.of();
    }

    private static boolean mayOwnNativeMemory(String name) {
        if (name.equals(Census.DEALLOCATOR) || name.startsWith("sun.java2d.") || name.startsWith("sun.font.")) {
            return true;
        }
        if (name.startsWith("java.util.zip.")) {
            return name.endsWith("Stream") || name.endsWith("flater");
        }
        return !name.startsWith("java.")
                && !name.startsWith("jdk.")
                && !name.startsWith("sun.")
                && !name.contains("$$Lambda");
    }
}
