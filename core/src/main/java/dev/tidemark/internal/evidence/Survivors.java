package dev.tidemark.internal.evidence;

import dev.tidemark.internal.tracker.Frame;
import java.util.List;

/**
 * The sampled objects of one stack that have outlived a collection, and were still there at the end.
 *
 * @param frames leaf first
 * @param born for each sample, when it was allocated and how many bytes it stands for
 * @param path from a root to what holds them, if the source has that
 */
public record Survivors(List<Frame> frames, List<Series.Reading> born, List<String> path) {
    public Survivors {
        frames = List.copyOf(frames);
        born = List.copyOf(born);
        path = List.copyOf(path);
    }
}
