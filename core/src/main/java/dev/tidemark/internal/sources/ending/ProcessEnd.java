package dev.tidemark.internal.sources.ending;

import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.tracker.Ending;
import org.jspecify.annotations.Nullable;

/**
 * How a process ended, and what was seen of that.
 *
 * @param container as it was last, if the process is gone
 */
public record ProcessEnd(
        Ending ending, EndSigns signs, @Nullable Container container) {}
