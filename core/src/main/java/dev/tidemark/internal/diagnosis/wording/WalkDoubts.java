package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.holders.Holder;
import java.time.Duration;

/** What stands in the way of an all-clear from a walk that was asked for by itself. */
public final class WalkDoubts {
    public static final String ESTIMATED =
            "No verdict: nothing stands out in what was found, but the walk is estimated.";

    public static final String NO_BLOCKS = "No verdict: nothing stands out in the heap, but malloc was not walked.";

    private WalkDoubts() {}

    public static String grew(Holder holder, long bytes, Duration span, Basis basis) {
        return HolderPaths.path(holder.path()) + (basis == Basis.MEASURED ? " grew by " : " may have grown by ")
                + Sizes.of(bytes) + " in " + Sizes.span(span)
                + ". A leak goes on growing and a cache stops, so compare again later.";
    }
}
