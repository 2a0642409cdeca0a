package dev.tidemark.cli.command;

import dev.tidemark.cli.result.PsOutput;
import dev.tidemark.cli.terminal.Display;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.ListedJvm;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The list of JVMs from which {@code top} lets the user pick. */
final class Picker {
    private static final Duration BETWEEN_LISTS = Duration.ofSeconds(2);

    private record Listing(List<ListedJvm> jvms) {}

    private Picker() {}

    /** The result is empty if the user quits. */
    static Optional<Proc> pick(Display display, @Nullable Path cgroup) throws InterruptedException {
        CountDownLatch done = new CountDownLatch(1);
        display.work("lister", () -> {
            do {
                display.post(new Listing(Jvms.list(PsCommand.CPU_INTERVAL, cgroup)));
            } while (!done.await(BETWEEN_LISTS.toMillis(), TimeUnit.MILLISECONDS));
        });
        try {
            List<ListedJvm> jvms = List.of();
            int chosen = 0;
            for (Object event = display.next(); !event.equals(Display.Keystroke.QUIT); event = display.next()) {
                int page = Math.max(1, display.size().getRows() - 3);
                if (event instanceof Listing listing) {
                    // The choice stays on its JVM as others come and go.
                    int pid = jvms.isEmpty() ? 0 : jvms.get(chosen).pid();
                    jvms = listing.jvms();
                    chosen = jvms.stream().map(ListedJvm::pid).toList().indexOf(pid);
                } else if (event.equals(Display.Keystroke.ENTER) && !jvms.isEmpty()) {
                    return Optional.of(Jvms.byPid(jvms.get(chosen).pid()));
                } else if (event instanceof Display.Keystroke key) {
                    chosen = key.moved(chosen, page);
                }
                chosen = Math.max(0, Math.min(chosen, jvms.size() - 1));
                display.draw(PsOutput.menu(jvms, chosen, page, display.style()));
            }
            return Optional.empty();
        } finally {
            done.countDown();
        }
    }
}
