package dev.tidemark.internal.sources.live;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How far the look could see.
 *
 * @param readMemory whether the process's memory was read
 * @param attach whether attaching was open, as far as is known; it is used only when it adds something
 * @param refusal the note that says why the kernel kept its memory from us, if it did
 * @param notes what was out of reach, each with what would give more
 */
public record Access(
        boolean readMemory, boolean attach, @Nullable String refusal, List<String> notes) {
    public Access {
        notes = List.copyOf(notes);
    }
}
