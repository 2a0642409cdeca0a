package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.runtime.Vm;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a process that decides which entry fits it, and which remedy.
 *
 * @param pid as it stands in a command: a number, or {@code PID} if the process may be gone
 * @param jdk the feature version, such as 17, or 0 if it is unknown
 * @param libraries the file names of its native libraries
 * @param threads how many threads it has, by the pattern of their names
 * @param classes live instances by class name; empty unless they were counted
 * @param direct the bytes that count against {@code MaxDirectMemorySize}, which only the tracker reads
 */
public record Setting(
        String pid,
        int jdk,
        Set<Vm.Trait> traits,
        List<String> libraries,
        Map<String, Long> threads,
        Map<String, Long> classes,
        @Nullable Long direct) {
    public Setting {
        traits = Set.copyOf(traits);
        libraries = List.copyOf(libraries);
        threads = Map.copyOf(threads);
        classes = Map.copyOf(classes);
    }

    boolean hasLibrary(String part) {
        return libraries.stream().anyMatch(name -> name.contains(part));
    }
}
