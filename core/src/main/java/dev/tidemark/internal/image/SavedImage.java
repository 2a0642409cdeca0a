package dev.tidemark.internal.image;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A process of which only a list of its mappings was kept. */
public record SavedImage(AddressSpace space, long unlisted) implements ProcessImage {
    @Override
    public @Nullable MemoryReader reader() {
        return null;
    }

    @Override
    public @Nullable Residency residency() {
        return null;
    }

    @Override
    public boolean countsPages() {
        return false;
    }

    @Override
    public Map<Long, String> threadNames() {
        return Map.of();
    }

    @Override
    public long firstThread() {
        return 0;
    }
}
