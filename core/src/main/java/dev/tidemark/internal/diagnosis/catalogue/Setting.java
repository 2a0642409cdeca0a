package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.runtime.Vm;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a process that decides which entry fits it, and which remedy.
 *
 * @param pid as it stands in a command: a number, or {@code PID} if the process may be gone
 * @param jdk the feature version, such as 17, or 0 if it is unknown
 * @param libraries the file names of its native libraries and its open jars
 * @param threads how many threads it has, by the pattern of their names
 * @param direct the bytes that count against {@code MaxDirectMemorySize}, if they were read
 * @param sizeClasses whether its allocator rounds each block up by as much as a quarter, as all but glibc's do
 */
public record Setting(
        String pid,
        int jdk,
        Set<Vm.Trait> traits,
        List<String> libraries,
        Map<String, Long> threads,

        @Nullable Long direct,
        boolean sizeClasses) {
    public Setting {
        traits = Set.copyOf(traits);
        libraries = List.copyOf(libraries);
        threads = Map.copyOf(threads);
    }

    boolean hasLibrary(String part) {
        return libraries.stream().anyMatch(name -> name.contains(part));
    }

    /** Whether a jar such as {@code jna-5.11.0.jar} shows a release before this one. A jar that holds many libraries shows nothing. */
    boolean hasOlder(String artifact, int major, int minor) {
        Pattern jar = Pattern.compile(Pattern.quote(artifact) + "-(\\d{1,4})\\.(\\d{1,4})\\b.*jar");
        return libraries.stream().map(jar::matcher).filter(Matcher::matches).anyMatch(name -> {
            int[] found = {Integer.parseInt(name.group(1)), Integer.parseInt(name.group(2))};
            return Arrays.compare(found, new int[] {major, minor}) < 0;
        });
    }

    /** Whether it is known to run on a JDK before this one. */
    boolean jdkBefore(int version) {
        return jdk > 0 && jdk < version;
    }

    /** How many threads have a name that fits one of these parts. */
    long threadsNamed(String... parts) {
        List<String> wanted = List.of(parts);
        return threads.entrySet().stream()
                .filter(count -> Signs.has(count.getKey(), wanted))
                .mapToLong(Map.Entry::getValue)
                .sum();
    }
}
