package dev.tidemark.harness;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The JVM's own count of its live objects, as an oracle. Taking it collects the garbage. */
public record Histogram(Map<String, Total> classes) {
    private static final Pattern LINE = Pattern.compile("(?m)^ *\\d+: +(\\d+) +(\\d+) +(\\S+)");

    public record Total(long count, long bytes) {
        Total plus(Total other) {
            return new Total(count + other.count, bytes + other.bytes);
        }
    }

    public static Histogram of(Child child) {
        List<String> command =
                List.of(Jdk.current().tool("jcmd").toString(), String.valueOf(child.pid()), "GC.class_histogram");
        Map<String, Total> classes = new HashMap<>();
        LINE.matcher(Run.of(command, Map.of()).succeeded().out())
                .results()
                .forEach(line -> classes.merge(
                        line.group(3),
                        new Total(Long.parseLong(line.group(1)), Long.parseLong(line.group(2))),
                        Total::plus));
        return new Histogram(classes);
    }

    public Total of(String className) {
        return classes.getOrDefault(className, new Total(0, 0));
    }

    /** The fillers that a collector leaves in gaps are no objects of the program. */
    public long bytes() {
        return classes.entrySet().stream()
                .filter(entry -> !entry.getKey().contains("jdk.internal.vm.Filler"))
                .mapToLong(entry -> entry.getValue().bytes())
                .sum();
    }
}
