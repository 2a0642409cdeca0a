package dev.tidemark.internal.fleet;

import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Finds the processes that belong to a fleet, each time that it is asked. Only a new process is examined more than
 * once.
 */
final class Discovery implements Supplier<List<Proc>> {
    /** A process may yet become a JVM, as a start script does, but then its command changes. */
    private record ProcessKey(int pid, long started, String command) {}

    private record Decision(int rounds, boolean wanted) {}

    private static final int YOUNG_ROUNDS = 3;

    private final List<Proc> named = new ArrayList<>();
    private final List<String> parts = new ArrayList<>();
    private Map<ProcessKey, Decision> decisions = Map.of();

    Discovery(List<String> targets) {
        for (String target : targets) {
            if (target.matches("\\d+")) {
                named.add(Jvms.resolve(target));
            } else {
                parts.add(target.toLowerCase(Locale.ROOT));
            }
        }
        if (targets.isEmpty()) {
            parts.add("");
        }
    }

    @Override
    public List<Proc> get() {
        List<Proc> found = new ArrayList<>(named.stream().filter(Proc::alive).toList());
        Map<ProcessKey, Decision> now = new HashMap<>();
        for (int pid : parts.isEmpty() ? List.<Integer>of() : Proc.ids(Path.of("/proc"))) {
            Proc.listed(pid).ifPresent(process -> {
                ProcessKey key = new ProcessKey(pid, process.started(), process.command());
                Decision old = decisions.getOrDefault(key, new Decision(0, false));
                Decision decision = old.wanted() || old.rounds() >= YOUNG_ROUNDS
                        ? old
                        : new Decision(old.rounds() + 1, wanted(process));
                now.put(key, decision);
                if (decision.wanted()) {
                    found.add(process);
                }
            });
        }
        decisions = now;
        return found;
    }

    private boolean wanted(Proc process) {
        if (!Jvms.isJvm(process)) {
            return false;
        }
        String name = Jvms.name(process).toLowerCase(Locale.ROOT);
        return !name.equalsIgnoreCase(Jvms.TIDEMARK) && parts.stream().anyMatch(name::contains);
    }
}
