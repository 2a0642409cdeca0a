package dev.tidemark.agent.trace.weave;

import dev.tidemark.agent.trace.hit.Printer;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.MethodTooLargeException;

/** The classes and methods that were wanted and are not instrumented. */
public final class Skipped {
    private static final int MAX_KEPT = 5000;
    private static final int MAX_SAID = 5;
    private static final Map<String, String> REASONS = new LinkedHashMap<>();

    private static int said;

    private Skipped() {}

    static synchronized void add(String name, String reason) {
        if (REASONS.size() < MAX_KEPT) {
            REASONS.put(name, reason);
        }
    }

    static synchronized void clear() {
        REASONS.clear();
        said = 0;
    }

    /** Lists them with their reasons, whole classes first. */
    public static synchronized List<String> all() {
        return REASONS.entrySet().stream()
                .sorted(Comparator.comparing(each -> each.getKey().contains(".")))
                .map(each -> each.getKey() + ": " + each.getValue())
                .toList();
    }

    /** Notes a class that could not be instrumented. The first few are also named on standard error. */
    static void failed(String type, Throwable failure) {
        String reason = failure instanceof MethodTooLargeException large
                ? "its method " + large.getMethodName() + " would pass 64 KiB"
                : failure.toString();
        add(type, reason);
        if (maySay()) {
            Printer.say(type + " is not traced: " + reason);
        }
    }

    private static synchronized boolean maySay() {
        return said++ < MAX_SAID;
    }
}
