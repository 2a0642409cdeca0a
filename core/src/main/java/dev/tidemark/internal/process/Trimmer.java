package dev.tidemark.internal.process;

import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/** Has jemalloc, tcmalloc or mimalloc give its free pages back, through a tiny agent. */
public final class Trimmer {
    private Trimmer() {}

    /** Returns the reason if it could not be done. */
    public static Optional<String> trim(Proc process, HotSpot jvm, Supplier<Path> agent) {
        String switchedOff = "that takes an agent, and it runs with -XX:-EnableDynamicAgentLoading";
        if (jvm.actions().refusesAgents()) {
            return Optional.of(switchedOff);
        }
        AgentLoader.LoadReply reply =
                AgentLoader.inTurn(process, () -> AgentLoader.call(process, jvm, "tidemark-trimmer", agent, "trim"));
        if (reply.code().isEmpty()) {
            return jvm.attachClosed()
                    .or(
                            () -> Optional.of(
                                    reply.switchedOff()
                                            ? switchedOff
                                            : "it could not load the agent (it needs a /tmp, /var/tmp or working folder that is not noexec)"));
        }
        return reply.code().filter(code -> code != 0).map(code -> "its allocator has no call for that");
    }
}
