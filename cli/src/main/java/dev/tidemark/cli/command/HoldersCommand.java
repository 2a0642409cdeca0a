package dev.tidemark.cli.command;

import dev.tidemark.cli.json.HoldersJson;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.wording.HolderPaths;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.WalkProgress;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.live.HoldersLook;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark holders}. */
@Command(name = "holders", description = "Say who holds a JVM's heap and native memory.", sortOptions = false)
public final class HoldersCommand extends Subcommand implements Callable<Integer> {
    @Parameters(paramLabel = "PID", description = "A pid, or a unique part of a main class or jar name.")
    String target = "";

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--pause", description = "Pause the JVM during the walk, for an exact answer under any collector.")
    boolean pause;

    @Option(names = "--open", description = "Load a tiny agent, so that the JVM's own user can read its memory.")
    boolean open;

    @Option(
            names = "--budget",
            paramLabel = "TIME",
            converter = Converters.TimeSpan.class,
            description = "Stop after this long, and show what was found (default: 60s).")
    Duration budget = Duration.ofSeconds(60);

    @Override
    public Integer call() throws IOException {
        Proc process = Jvms.resolve(target);
        Holders holders;
        try (OpenedMemory opened = Environment.open(process, open)) {
            holders = HoldersLook.at(
                    process, new Options(true, true, budget, Environment.cgroup()), pause, WalkProgress.NONE);
        }
        if (json) {
            print(HoldersJson.result(process.pid(), holders));
        } else {
            for (Holder holder : holders.holders()) {
                print(Sizes.mib(holder.heap()) + "\t" + Sizes.mib(holder.malloc()) + "\t" + Sizes.mib(holder.mapped()) + "\t"
                        + holder.state().id() + "\t" + HolderPaths.of(holder) + "\n");
            }
        }
        return 0;
    }
}
