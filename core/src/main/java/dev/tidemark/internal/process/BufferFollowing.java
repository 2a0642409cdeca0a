package dev.tidemark.internal.process;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/** Has the Java agent follow a sample of pooled buffers. It does so for as long as somebody holds a lease on the tracker. */
public final class BufferFollowing {
    private BufferFollowing() {}

    /** Returns the reason if it could not be started. */
    public static Optional<String> start(Proc process, Supplier<Path> agent) {
        try (Target target = Target.withoutSizes(process, false)) {
            HotSpot jvm = target.hotSpot(true).orElseThrow(process::ended);
            if (jvm.actions().refusesAgents()) {
                return Optional.of("it runs with -XX:-EnableDynamicAgentLoading");
            }
            Optional<AgentLoader.LoadReply> reply = AgentLoader.inTurn(
                    process,
                    () -> JavaAgentCopy.in(
                            process, agent.get(), copy -> new AgentLoader.LoadReply(copy.load(jvm, "@buffers"))));
            if (reply.isEmpty()) {
                return Optional.of("no folder of its own takes the agent");
            }
            return reply.get().code().filter(code -> code == 0).isPresent()
                    ? Optional.empty()
                    : jvm.attachClosed()
                            .or(() ->
                                    Optional.of("it could not load the agent, which needs the module java.instrument"));
        } catch (Problem problem) {
            return Optional.of(String.valueOf(problem.getMessage()));
        }
    }
}
