package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.WalkProgress;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;

/** Walks the heap and the native memory of a running JVM, to find who holds them. */
public final class HoldersLook {
    private HoldersLook() {}

    /**
     * Takes at most the budget of the options.
     *
     * @throws Problem if the memory cannot be read, or if no walk was good enough to show
     */
    public static Holders at(Proc process, Options options, boolean pause, WalkProgress progress) {
        throw new Problem("the walk is not written yet", "wait");
    }
}
