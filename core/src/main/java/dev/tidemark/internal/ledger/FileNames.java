package dev.tidemark.internal.ledger;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/** Sorts the files that a process has mapped into libraries and data, and names the data files by pattern. */
public final class FileNames {
    private static final int FEW_PATTERNS = 12;

    private final Map<String, String> patterns = new HashMap<>();
    private final Map<String, NavigableSet<String>> byFolder = new HashMap<>();
    private final Set<String> executables = new HashSet<>();
    private final Map<String, Group> groups = new HashMap<>();
    private final Map<String, Group> byPath = new HashMap<>();

    /** The files that share a pattern. One file alone keeps its name. */
    private static final class Group {
        String name;
        int deletedMappings;
        long deletedResident;

        Group(String name) {
            this.name = name;
        }
    }

    public FileNames(AddressSpace space) {
        for (Mapping mapping : space.mappings()) {
            if (mapping.file() && mapping.has(Mapping.EXECUTE) && !mapping.has(Mapping.SHARED)) {
                executables.add(mapping.path());
            }
        }
        for (Mapping mapping : space.mappings()) {
            if (mapping.file() && !executables.contains(mapping.path())) {
                String pattern = patterns.computeIfAbsent(mapping.path(), Names::pattern);
                byFolder.computeIfAbsent(folder(pattern), key -> new TreeSet<>())
                        .add(pattern);
            }
        }
        for (Mapping mapping : space.mappings()) {
            if (mapping.file() && !executables.contains(mapping.path())) {
                Group group = byPath.computeIfAbsent(mapping.path(), this::group);
                if (deletedData(mapping)) {
                    group.deletedMappings++;
                    group.deletedResident += mapping.rss();
                }
            }
        }
    }

    /** A path or a pattern up to its last slash, or nothing if it has none. */
    public static String folder(String path) {
        return path.substring(0, path.lastIndexOf('/') + 1);
    }

    /** Where the names in one folder differ by letters, they are told apart only by their endings. */
    private String widened(String pattern) {
        NavigableSet<String> all = Objects.requireNonNull(byFolder.get(folder(pattern)));
        if (all.size() <= FEW_PATTERNS || folder(pattern).equals("/")) {
            return pattern;
        }
        int differs = Arrays.mismatch(all.first().toCharArray(), all.last().toCharArray());
        String start = pattern.substring(0, differs);
        int dot = pattern.lastIndexOf('.');
        return (start.endsWith("*") ? start : start + "*")
                + (dot >= differs && pattern.substring(dot).matches("\\.[A-Za-z]{1,5}") ? pattern.substring(dot) : "");
    }

    private Group group(String path) {
        String pattern = widened(Objects.requireNonNull(patterns.get(path)));
        Group group = groups.get(pattern);
        if (group == null) {
            group = new Group(path);
            groups.put(pattern, group);
        } else {
            group.name = pattern;
        }
        return group;
    }

    /** The kernel also calls shared anonymous memory deleted, and an upgrade deletes the JDK's own files. */
    private static boolean deletedData(Mapping mapping) {
        String path = mapping.path();
        boolean neverAFile =
                path.startsWith("/memfd:") || path.startsWith("/SYSV") || path.equals("/dev/zero") || mapping.zgcHeap();
        return mapping.has(Mapping.DELETED) && !neverAFile && !mapping.classArchive() && !path.endsWith("/lib/modules");
    }

    /** The row and the name for a mapping that no source has claimed. */
    Region classify(Mapping mapping) {
        Group group = byPath.get(mapping.path());
        Kind kind = Kind.UNATTRIBUTED;
        String name = "";
        if (group != null) {
            kind = Kind.MAPPED_FILES;
            name = mapping.path().equals("/dev/zero") ? Row.Child.SHARED_ANONYMOUS : group.name;
        } else if (mapping.file()) {
            kind = Kind.LIBRARIES;
            name = Names.library(mapping.fileName());
        } else if (!mapping.path().isEmpty()) {
            kind = Kind.NATIVE_MAPPINGS;
            name = mapping.path();
        }
        return new Region(mapping.start(), mapping.end(), kind, name, Basis.MEASURED);
    }

    /** How many files each library is loaded from, for those that have several. */
    Map<String, Integer> copies() {
        Map<String, Integer> copies = new HashMap<>();
        executables.forEach(
                path -> copies.merge(Names.library(path.substring(folder(path).length())), 1, Integer::sum));
        copies.values().removeIf(count -> count == 1);
        return copies;
    }

    /** Mappings of deleted data files by pattern, the most numerous first. */
    public List<Row.Child> deleted() {
        return groups.values().stream()
                .filter(group -> group.deletedMappings > 0)
                .sorted(Comparator.<Group>comparingInt(group -> -group.deletedMappings)
                        .thenComparing(group -> group.name))
                .limit(LedgerDraft.MAX_CHILDREN)
                .map(group -> new Row.Child(group.name, group.deletedResident, group.deletedMappings))
                .toList();
    }
}
