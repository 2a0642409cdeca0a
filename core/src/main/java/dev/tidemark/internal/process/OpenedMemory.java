package dev.tidemark.internal.process;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.AddressedFile;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The memory of a JVM that has let this process in, as {@code --open} asks it to. Under Yama 1 a process may name one
 * other that can read it. The kernel checks that only when the file is opened, so the permission is taken back at once,
 * and every look uses this one descriptor until it is closed. Only a {@link Pause} needs the permission again.
 */
public final class OpenedMemory implements Closeable {
    private static final String STEM = "tidemark-opener";
    private static final String AS_ROOT = "root with CAP_SYS_PTRACE and CAP_DAC_OVERRIDE may read it";
    private static final Map<Integer, OpenedMemory> BY_PID = new ConcurrentHashMap<>();

    private final Proc process;
    private @Nullable AddressedFile file;
    private @Nullable String failure;
    /** It is set if the memory could be opened only through the agent. */
    private @Nullable Supplier<Path> neededOpener;

    private OpenedMemory(Proc process) {
        this.process = process;
    }

    /** Loads nothing if the memory is open already, or cannot be opened in this way. A look says why if it fails. */
    public static OpenedMemory open(Proc process, Supplier<Path> opener) {
        OpenedMemory opened = new OpenedMemory(process);
        BY_PID.put(process.pid(), opened);
        if (!opened.tryFile()) {
            opened.failure = obstacle(process)
                    .or(() -> AgentLoader.inTurn(process, () -> opened.ask(opener)))
                    .orElse(null);
        }
        return opened;
    }

    static Optional<AddressedFile> of(Proc process) {
        return Optional.ofNullable(BY_PID.get(process.pid())).map(opened -> opened.file);
    }

    /**
     * Runs the work while our children may trace the process, if it had to let us in. They may until {@link #forbidTracing}
     * or our own end, since a paused JVM cannot take the permission back.
     */
    static <T> T permitTracing(Proc process, Supplier<T> work) {
        return neededOpener(process)
                .map(opener -> AgentLoader.inTurn(process, () -> {
                    nameTracer(process, opener, Proc.self().ownPid());
                    return work.get();
                }))
                .orElseGet(work);
    }

    static void forbidTracing(Proc process) {
        try {
            neededOpener(process)
                    .ifPresent(opener -> AgentLoader.inTurn(process, () -> nameTracer(process, opener, 0)));
        } catch (Problem unanswered) {
            // The permission ends with our process in any case, and what was read during the pause is still good.
        }
    }

    private static Optional<Supplier<Path>> neededOpener(Proc process) {
        return Optional.ofNullable(BY_PID.get(process.pid())).map(opened -> opened.neededOpener);
    }

    private static Optional<AgentLoader.LoadReply> nameTracer(Proc process, Supplier<Path> opener, long pid) {
        try (Target target = Target.withoutSizes(process, false)) {
            return target.hotSpot(true).map(jvm -> AgentLoader.call(process, jvm, STEM, opener, String.valueOf(pid)));
        }
    }

    /** Why the kernel refuses this process's memory, and what would open it. */
    public static String whyClosed(Proc process, @Nullable HotSpot jvm) {
        String failure = Optional.ofNullable(BY_PID.get(process.pid()))
                .map(opened -> opened.failure)
                .orElse(null);
        if (failure != null) {
            return "the JVM cannot open it to us, since " + failure;
        }
        return obstacle(process)
                .or(() -> obstacle(jvm))
                .map(reason -> "the kernel refuses, and --open cannot help, since " + reason)
                .orElse("the kernel refuses. Run 'tidemark memory " + process.pid()
                        + " --open', which loads a tiny agent to let us in, with no pause");
    }

    public static Optional<String> obstacle(Proc process) {
        Long scope = Fields.count(Proc.text(Path.of("/proc/sys/kernel/yama/ptrace_scope")));
        if (scope != null && scope > 1) {
            return Optional.of("kernel.yama.ptrace_scope is " + scope
                    + (scope == 2 ? " (" + AS_ROOT + ")" : ", which lets nobody read it"));
        } else if (Proc.self().uid() != process.uid()) {
            return Optional.of("it belongs to another user (run as uid " + process.uid() + ", or " + AS_ROOT + ")");
        } else if (process.inOtherNamespace("pid")) {
            return Optional.of(
                    "it cannot see our process from its pid namespace (run this in its container, or " + AS_ROOT + ")");
        }
        return Optional.empty();
    }

    public static Optional<String> obstacle(@Nullable HotSpot jvm) {
        if (jvm == null) {
            return Optional.of("it is not a HotSpot JVM (" + AS_ROOT + ")");
        }
        return jvm.actions().refusesAgents() ? Optional.of(switchedOff()) : Optional.empty();
    }

    private static String switchedOff() {
        return "it runs with -XX:-EnableDynamicAgentLoading (" + AS_ROOT + ")";
    }

    /** Has the JVM let us in, and returns the reason if that failed. */
    private Optional<String> ask(Supplier<Path> opener) {
        try (Target target = Target.withoutSizes(process, false)) {
            HotSpot jvm = target.hotSpot(true).orElse(null);
            if (jvm == null || obstacle(jvm).isPresent() || jvm.attachClosed().isPresent()) {
                return jvm == null ? obstacle(jvm) : obstacle(jvm).or(jvm::attachClosed);
            }
            AgentLoader.LoadReply reply = AgentLoader.call(
                    process, jvm, STEM, opener, String.valueOf(Proc.self().ownPid()));
            if (reply.code().isEmpty()) {
                return jvm.attachClosed()
                        .or(
                                () -> Optional.of(
                                        reply.switchedOff()
                                                ? switchedOff()
                                                : "it could not load the agent (it needs a /tmp, /var/tmp or working folder that is not noexec)"));
            }
            boolean open = tryFile();
            neededOpener = open ? opener : null;
            if (reply.code().get() == 0) {
                AgentLoader.call(process, jvm, STEM, opener, "0");
            }
            return open
                    ? Optional.empty()
                    : Optional.of("something other than Yama forbids it, such as AppArmor, SELinux or a sandbox");
        } catch (Problem problem) {
            return Optional.of(String.valueOf(problem.getMessage()));
        }
    }

    private boolean tryFile() {
        try {
            file = new AddressedFile(process, "mem");
            return true;
        } catch (IOException refused) {
            return false;
        }
    }

    @Override
    public void close() throws IOException {
        BY_PID.remove(process.pid());
        if (file != null) {
            file.close();
        }
    }
}
