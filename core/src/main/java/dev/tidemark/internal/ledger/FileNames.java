package dev.tidemark.internal.ledger;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Sorts the files that a process has mapped into libraries and data, and names the data files by pattern. */
public final class FileNames {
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
                Group group = byPath.computeIfAbsent(mapping.path(), this::group);
                if (deletedData(mapping)) {
                    group.deletedMappings++;
                    group.deletedResident += mapping.rss();
                }
            }
        }
    }

    private Group group(String path) {
        String pattern = Names.pattern(path);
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
