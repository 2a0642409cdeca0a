package dev.tidemark.internal.ledger;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The process's mappings against the kernel's cap on their number.
 *
 * @param deleted mappings of deleted data files by name pattern, most numerous first
 */
public record MappedFiles(int mappings, @Nullable Long maxMappings, List<Row.Child> deleted) {
    public MappedFiles {
        deleted = List.copyOf(deleted);
    }
}
