package dev.tidemark.internal.runtime;

import dev.tidemark.internal.base.Names;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** Gives the threads of one pool one pattern, although the kernel cuts their names at different places. */
public final class ThreadPatterns {
    private static final int MAX_VARIANTS = 8;
    /** The kernel would keep this much of the start of any name up to JDK 25. */
    private static final int START = 15;
    /** Each name that lacks its middle is compared with all the others. */
    private static final int MAX_COMPARED = 1_000;

    private ThreadPatterns() {}

    /** The patterns of the two pieces of a name that lacks its middle. */
    private record Ends(String start, String end) {
        /** Longer numbers push more of a name into the gap, so one pool's pieces extend each other. */
        boolean agrees(Ends other) {
            return (start.startsWith(other.start) || other.start.startsWith(start))
                    && (end.endsWith(other.end) || other.end.endsWith(end));
        }
    }

    /**
     * The pattern of each thread, by its id. A full name is used where there is one, unless the threads whose names start
     * alike have so many different ones that these must hold data, such as a URL.
     */
    public static Map<Long, String> of(Map<Long, String> kernelNames, Map<Long, String> fullNames) {
        Map<String, Set<String>> variants = new HashMap<>();
        fullNames
                .values()
                .forEach(name -> variants.computeIfAbsent(start(name), key -> new HashSet<>())
                        .add(Names.pattern(name)));
        Map<Long, String> patterns = new HashMap<>();
        Set<Long> lackEnd = new HashSet<>();
        Map<Long, Ends> lackMiddle = new HashMap<>();
        kernelNames.forEach((tid, name) -> {
            KernelName kept = KernelName.of(name);
            String full = fullNames.get(tid);
            if (full != null) {
                boolean data = variants.getOrDefault(start(full), Set.of()).size() > MAX_VARIANTS;
                patterns.put(tid, data ? start(full) : Names.pattern(full));
                if (data) {
                    lackEnd.add(tid);
                }
            } else if (kept.cut() != KernelName.Cut.MIDDLE) {
                patterns.put(tid, Names.pattern(name));
                if (kept.mayBeCut()) {
                    lackEnd.add(tid);
                }
            } else if (JvmThreadNames.complete(name).equals(name)) {
                lackMiddle.put(tid, new Ends(Names.pattern(kept.start()), Names.pattern(kept.end())));
            } else {
                patterns.put(tid, Names.pattern(JvmThreadNames.complete(name)));
            }
        });
        SortedSet<String> sorted = new TreeSet<>(patterns.values());
        // A JVM that cuts the middle of long names has cut the end of none.
        if (kernelNames.values().stream().anyMatch(name -> KernelName.of(name).cut() == KernelName.Cut.MIDDLE)) {
            lackEnd.retainAll(fullNames.keySet());
        }
        Map<String, String> completed = new HashMap<>();
        lackEnd.forEach(tid -> patterns.computeIfPresent(
                tid, (key, pattern) -> completed.computeIfAbsent(pattern, start -> withEnd(start, sorted))));
        Set<Ends> pieces = new HashSet<>(lackMiddle.values());
        Collection<Ends> others = pieces.size() <= MAX_COMPARED ? pieces : List.of();
        Map<Ends, String> joined = new HashMap<>();
        lackMiddle.forEach((tid, ends) ->
                patterns.put(tid, joined.computeIfAbsent(ends, key -> withMiddle(ends, others, sorted))));
        return patterns;
    }

    private static String start(String name) {
        return Names.pattern(name.substring(0, Math.min(START, name.length())));
    }

    private static SortedSet<String> startingWith(String start, SortedSet<String> patterns) {
        return patterns.subSet(start, start + Character.MAX_VALUE);
    }

    /**
     * Longer numbers push more of a name past the cut, so a cut name joins the longest pattern that it starts: {@code
     * pool-100-thread} is one of {@code pool-*-thread-*}. A last star stands for what is lost.
     */
    private static String withEnd(String start, SortedSet<String> patterns) {
        String longest = Collections.max(startingWith(start, patterns), Comparator.comparingInt(String::length));
        return longest.endsWith("*") ? longest : longest + "*";
    }

    /** The one whole pattern that has both pieces, or else the longest pieces of its pool with the gap between them. */
    private static String withMiddle(Ends ends, Collection<Ends> others, SortedSet<String> patterns) {
        List<String> whole = startingWith(ends.start(), patterns).stream()
                .limit(MAX_COMPARED)
                .filter(pattern -> pattern.endsWith(ends.end()))
                .toList();
        if (whole.size() == 1) {
            return whole.get(0);
        }
        List<Ends> pool = others.stream().filter(ends::agrees).toList();
        Ends longest =
                pool.stream().reduce(ends, (a, b) -> new Ends(longer(a.start(), b.start()), longer(a.end(), b.end())));
        // A short piece may agree with two pools that differ from each other.
        boolean one = pool.stream()
                .allMatch(each -> longest.start().startsWith(each.start())
                        && longest.end().endsWith(each.end()));
        return one ? longest.start() + KernelName.GAP + longest.end() : ends.start() + KernelName.GAP + ends.end();
    }

    private static String longer(String a, String b) {
        return a.length() >= b.length() ? a : b;
    }
}
