package dev.tidemark.internal.management;

import dev.tidemark.MemoryHolders;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.diagnosis.wording.HolderPaths;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.WalkProgress;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.live.JudgedHolders;
import java.time.Duration;

/** Walks a JVM for the library, and gives the result in the shape that the library promises. */
public final class HolderLists {
    private HolderLists() {}

    public static MemoryHolders of(Connection connection, Duration budget, boolean pause) {
        Proc process = connection.process();
        if (pause && process.isSelf()) {
            throw new Problem("a JVM cannot pause itself for a walk", "walk it with no pause, or from another process");
        }
        Options look = connection.permits().look();
        Thread caller = Thread.currentThread();
        JudgedHolders judged = JudgedHolders.at(
                process,
                new Options(look.readMemory(), look.attach(), budget, look.cgroup()),
                pause,
                new WalkProgress() {
                    @Override
                    public boolean interrupted() {
                        return caller.isInterrupted();
                    }
                },
                null);
        Holders walk = judged.holders();
        return new MemoryHolders(
                walk.heap().live(),
                walk.malloc(),
                walk.doubt() == null ? null : HolderPaths.doubt(walk.doubt()),
                walk.covered(),
                walk.holders().stream()
                        .map(holder -> new MemoryHolders.Holder(
                                holder.state().id(),
                                holder.path(),
                                holder.type(),
                                holder.count(),
                                holder.heap(),
                                holder.malloc(),
                                holder.mapped()))
                        .toList(),
                walk.classes().stream()
                        .map(total -> new MemoryHolders.ClassTotal(total.name(), total.count(), total.bytes()))
                        .toList(),
                judged.report().findings().stream().map(Ledgers::diagnosis).toList());
    }
}
