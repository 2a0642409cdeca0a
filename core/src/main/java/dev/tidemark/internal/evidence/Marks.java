package dev.tidemark.internal.evidence;

import dev.tidemark.internal.tracker.Frame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an account can be recognised by, beyond its name.
 *
 * @param frames its stack, leaf first
 * @param mapped whether that stack mapped the memory, rather than taking it from malloc
 * @param taking from when the stack began to hold memory until it last took more
 * @param deleted whether its mapped files have been deleted
 * @param replaced how much its library has freed of blocks from before the tracker came
 */
public record Marks(
        List<Frame> frames, boolean mapped, @Nullable Interval taking, boolean deleted, Series replaced) {
    public static final Marks NONE = new Marks(List.of(), false, null, false, Series.UNKNOWN);

    public Marks {
        frames = List.copyOf(frames);
    }
}
