package dev.tidemark.internal.tracing;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The tracepoints that the agent itself has. Their ids are a contract, so new ones only go at a component's end. */
public enum BuiltIn {
    // These have OpenJ9's ids. Its others tell compiled and native methods apart, which bytecode cannot.
    METHOD_ENTRY("mt", 0, PointType.ENTRY, 5, "bytecodeMethods", "%s bytecode method, this = 0x%x", "MI"),
    STATIC_ENTRY("mt", 3, PointType.ENTRY, 5, "bytecodeMethods staticMethods", "%s bytecode static method", "M"),
    METHOD_EXIT("mt", 6, PointType.EXIT, 5, "bytecodeMethods", "%s bytecode method", "M"),
    STATIC_EXIT("mt", 9, PointType.EXIT, 5, "bytecodeMethods staticMethods", "%s bytecode static method", "M"),
    ARGUMENTS("mt", 18, PointType.EVENT, 5, "methodArguments", "this: %s method arguments: (%s)", "SS"),
    STATIC_ARGUMENTS("mt", 19, PointType.EVENT, 5, "methodArguments", "method arguments: (%s)", "S"),
    METHOD_THROW(
            "mt",
            22,
            PointType.EXIT_EXCEPTION,
            5,
            "throw bytecodeMethods",
            "%s bytecode method, exception thrown",
            "M"),
    STATIC_THROW(
            "mt",
            25,
            PointType.EXIT_EXCEPTION,
            5,
            "throw bytecodeMethods staticMethods",
            "%s bytecode static method, exception thrown",
            "M"),
    RETURN_VALUE("mt", 28, PointType.EVENT, 5, "methodArguments", "return value: %s", "S"),
    THROWN("mt", 29, PointType.EVENT, 5, "methodArguments", "exception: %s", "S"),
    STRING_ARGUMENTS("mt", 30, PointType.EVENT, 5, "methodArguments", "this: %s method arguments: (%s)", "SS"),

    COLLECTION("gc", 0, PointType.EVENT, 1, "gclogger", "%s (%s) took %d ms; heap %d to %d KiB of %d", "SSJJJJ"),
    FULL_COLLECTION(
            "gc",
            1,
            PointType.EVENT,
            1,
            "gclogger full",
            "full collection, %s (%s) took %d ms; heap %d to %d KiB of %d",
            "SSJJJJ"),
    POOL("gc", 2, PointType.EVENT, 4, "pools", "%s went from %d to %d KiB", "SJJ"),

    CLASS_LOAD("class", 0, PointType.EVENT, 3, "verboseclass", "loading %s by %s, %d bytes", "SSI"),
    CLASS_UNLOAD("class", 1, PointType.EVENT, 3, "verboseclass unload", "%d unloaded, %d left", "JJ"),

    THREAD_START("thread", 0, PointType.EVENT, 3, "start", "starting \"%s\", id 0x%x", "SJ"),
    THREAD_END("thread", 1, PointType.EVENT, 3, "end", "\"%s\" ends", "S"),

    NATIVE_PEAK("native", 0, PointType.EVENT, 3, "peak", "new peak of %d MiB, with an RSS of %d", "JJ"),
    NATIVE_THRESHOLD("native", 1, PointType.EVENT, 1, "threshold", "%d bytes passed the threshold of %d", "JJ"),
    LARGE_ALLOCATION("native", 2, PointType.EVENT, 3, "large", "allocating %d bytes", "J"),

    STACK("j9trc_aux", 0, PointType.EVENT, 1, "", "jstacktrace:", ""),
    FRAME("j9trc_aux", 1, PointType.EVENT, 1, "", "[%d] %s", "IS");

    /** OpenJ9's components that stand for ours. Their ids do not carry over. */
    public static final Map<String, String> ALIASES =
            Map.of("j9mm", "gc", "j9gc", "gc", "j9vgc", "gc", "omrmm", "gc", "j9bcu", "class", "j9thr", "thread");

    /** OpenJ9's groups in {@code mt} that select nothing here. */
    public static final List<String> EMPTY_GROUPS = List.of("compiledMethods", "nativeMethods");

    @SuppressWarnings("ImmutableEnumChecker")
    private final Definition definition;

    private final String kinds;

    BuiltIn(String component, int id, PointType type, int level, String groups, String template, String kinds) {
        this.definition = new Definition(
                component, id, type, level, groups.isEmpty() ? List.of() : List.of(groups.split(" ")), template, false);
        this.kinds = kinds;
    }

    public Definition definition() {
        return definition;
    }

    /** The kinds of its arguments, in the letters of {@link Template}. */
    public String kinds() {
        return kinds;
    }

    public static List<Component> components() {
        return Stream.of(values())
                .map(BuiltIn::definition)
                .collect(Collectors.groupingBy(Definition::component, LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(each -> new Component(
                        each.getKey(), each.getValue(), each.getKey().equals(STACK.definition.component())))
                .toList();
    }
}
