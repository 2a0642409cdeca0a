package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.diagnosis.wording.HolderPaths;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.WalkProgress;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import java.util.Comparator;
import java.util.List;

/** The walk for holders that follows a look which has something to explain. The look stands whatever becomes of the walk. */
public final class FollowUpWalk {
    private FollowUpWalk() {}

    /** The look with its holders, or with a note that says why it has none. */
    public static Memory after(Memory memory, Proc process, Options options, boolean pause, WalkProgress progress) {
        if (memory.vm() == null || !memory.access().readMemory()) {
            // The look's own notes say so.
            return memory;
        } else if (options.budget().toMillis() <= 0) {
            return memory.withNote("Who holds it was not looked for, since --budget was used up; run tidemark holders "
                    + memory.pid() + ".");
        }
        try {
            return with(memory, HoldersLook.at(process, options, pause, progress));
        } catch (Problem problem) {
            return failed(memory, String.valueOf(problem.getMessage()));
        }
    }

    public static Memory with(Memory memory, Holders holders) {
        Holders.Doubt doubt = holders.doubt();
        return doubt == null
                ? memory.with(holders)
                : memory.with(holders).withNote("The holders are estimated. " + HolderPaths.doubt(doubt));
    }

    /** A leak that has filled the heap keeps the collector too busy for a last walk. A walk since the middle of the watch still knows its holder. */
    public static Memory failed(Memory memory, String why, List<Census> earlier, long middle) {
        return earlier.stream()
                .filter(census -> census.millis() >= middle)
                .max(Comparator.comparingLong(Census::millis))
                .map(latest -> with(memory, latest.holders())
                        .withNote("The holders are from an earlier walk, since the last one failed: " + why + "."))
                .orElseGet(() -> failed(memory, why));
    }

    private static Memory failed(Memory memory, String why) {
        return memory.withNote("The walk for holders failed: " + why + ".");
    }
}
