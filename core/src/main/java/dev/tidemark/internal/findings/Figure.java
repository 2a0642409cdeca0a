package dev.tidemark.internal.findings;

import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Owner;
import java.util.List;
import java.util.regex.Pattern;

/** One figure of a history's courses, and what is known of its kind. */
record Figure(Topic topic, String name, Timeline timeline) {
    /** The most telling first. */
    private static final List<Topic> TOPICS = List.of(Topic.NAMED, Topic.NMT, Topic.OWNERS, Topic.LEDGER);

    /** These grow up to a size that is set, or shrink only when memory is short. */
    private static final Pattern BOUNDED = Pattern.compile(
            ".*Java Heap|GC.*|.*\\(GC\\).*|Code|JIT.*|Shared class space|Image Heap|Tracing|Arena Chunk|Native Memory Tracking|.*Unused <32bit.*"
                    + "|java-heap|gc|code-cache|libraries|mapped-files|malloc-retained|tidemark");

    /** These grow steadily while any large program starts. */
    private static final Pattern WARMING =
            Pattern.compile("Class|Metaspace|Symbol|Compiler|Thread|.*Classes.*|metaspace|thread-stacks");

    static List<Figure> all(History history) {
        return TOPICS.stream()
                .flatMap(topic -> history.timeline(topic).names().stream()
                        .map(name -> new Figure(topic, name, history.timeline(topic))))
                .toList();
    }

    static boolean bounded(String name) {
        return BOUNDED.matcher(name).matches();
    }

    /** A program's own categories can have any name. */
    boolean bounded() {
        return topic != Topic.NAMED && bounded(name);
    }

    boolean warming() {
        return topic != Topic.NAMED && (WARMING.matcher(name).matches() || name.equals(Owner.JVM));
    }

    /** Whether it holds direct buffers or zip streams, which a collection may free. */
    boolean collectable() {
        return topic != Topic.NAMED && (name.matches("Other|Internal|malloc.*|rss|libz.*") || name.equals(Owner.JVM));
    }

    Curve curve() {
        return Curve.of(timeline.points(), Timeline.Point::millis, point -> point.of(name));
    }

    String title() {
        return switch (topic) {
            case LEDGER -> "The row '" + Kind.labelOf(name) + "'";
            case NMT -> "The JVM's category " + name;
            case NAMED -> "The category " + name;
            case OWNERS -> "What " + name + " holds";
            default -> "RSS";
        };
    }

    String remedy() {
        return remedy(topic == Topic.NAMED ? "" : name);
    }

    /** What the memory of this name is, and what to do about too much of it. */
    static String remedy(String name) {
        String leaf = name.substring(name.lastIndexOf('/') + 1).strip();
        return switch (name.contains("Unsafe")
                ? "Unsafe"
                : name.contains("Classes")
                        ? "Class"
                        : name.contains("Threads")
                                ? "Thread"
                                : name.contains(" / ") && leaf.equals("Other") ? name : leaf) {
            case "Other", "Unsafe", "Direct Byte Buffers" ->
                "Fix: these are direct buffers and Unsafe. Free or reuse them, and cap the buffers with -XX:MaxDirectMemorySize.";
            case "Internal" ->
                "Fix: on JDK 8 these are direct buffers and Unsafe; later, mostly JNI references and JVMTI agents.";
            case "Thread", "Threading", "thread-stacks" ->
                "Fix: bound the thread pools, and shut each one down. JDK 8 counts a stack as committed whether or not it is used.";
            case "Class", "Metaspace", "metaspace" ->
                "Fix: find what keeps defining classes, and which loader has them.";
            case "Symbol" -> "Fix: look for String.intern on varied text, and for generated classes.";
            case "Compiler", "Arena Chunk" ->
                "Fix: this is the JIT's working memory. Fewer compiler threads (-XX:CICompilerCount) or a later JDK take less.";
            case "Object Monitors" -> "Fix: look for very many objects that are waited on or contended.";
            case "Java Heap", "java-heap" -> "Limit: size it for the peak, or lower -Xmx.";
            default -> "Code: 'tidemark leaks PID' on the running process names the line that allocates it";
        };
    }
}
