package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.ThreadTable;
import dev.tidemark.cli.json.TopJson;
import dev.tidemark.cli.terminal.Display;
import dev.tidemark.cli.terminal.LiveTop;
import dev.tidemark.cli.text.TopText;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.Permits;
import dev.tidemark.internal.top.LedgerSeries;
import dev.tidemark.internal.top.TopSample;
import dev.tidemark.internal.top.TopSampler;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark top}. */
@Command(
        name = "top",
        description = "Watch memory, and CPU and allocation by thread.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark top                           pick a JVM from a list",
            "  tidemark top 1379 --group",
            "  tidemark top 1379 --once --for 10s     print one interval",
            "  tidemark top 1379 --json",
            "",
            "Keys: c, a, t and n sort; g groups; r reads the ledger now; arrows scroll; q",
            "quits. CPU is in cores: 1.00 is one busy core."
        })
public final class TopCommand extends Subcommand implements Callable<Integer> {
    private static final Duration SHORTEST = Duration.ofMillis(100);
    private static final Duration LONGEST = Duration.ofHours(1);
    private static final Duration LOOK_BUDGET = Duration.ofSeconds(1);

    @Parameters(
            paramLabel = "PID",
            arity = "0..1",
            description = "A pid, or a unique part of a main class or jar name.")
    @Nullable
    String target;

    @Option(names = "--once", description = "Print one interval and end, as without a terminal.")
    boolean once;

    @Option(
            names = "--for",
            paramLabel = "TIME",
            converter = Converters.TimeSpan.class,
            description = "The length of an interval (default: 1s).")
    Duration interval = Duration.ofSeconds(1);

    @Option(names = "--json", description = "Print one interval as one JSON object.")
    boolean json;

    @Option(
            names = "--sort",
            paramLabel = "BY",
            converter = Converters.OrderName.class,
            description = "cpu, allocation, time or name (default: cpu).")
    ThreadTable.Order order = ThreadTable.Order.CPU;

    @Option(names = "--group", description = "Add up threads whose names differ only in numbers.")
    boolean group;

    @Option(names = "--all", description = "With --once, list idle threads too.")
    boolean all;

    @Mixin
    AccessOptions access = new AccessOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (interval.compareTo(SHORTEST) < 0 || interval.compareTo(LONGEST) > 0) {
            throw usage("--for has to be from 100ms to 1h");
        }
        Permits permits = access.permits(spec, LOOK_BUDGET, false);
        Proc process = target == null ? null : Jvms.resolve(target);
        Display display = once || json ? null : Display.open().orElse(null);
        if (display != null) {
            List<String> notes;
            try (display) {
                Proc chosen = process != null
                        ? process
                        : Picker.pick(display, permits.look().cgroup()).orElse(null);
                notes = chosen == null
                        ? List.of()
                        : new LiveTop(display, chosen, permits, new ThreadTable(order, group)).run(interval);
            }
            notes.forEach(this::note);
            return 0;
        } else if (process == null) {
            PsCommand.list(this, json);
            note("To watch one: tidemark top PID");
            return 0;
        }
        return printOnce(process, permits);
    }

    private int printOnce(Proc process, Permits permits) throws InterruptedException {
        try (Connection connection = new Connection(process, permits);
                Interruption interruption = new Interruption()) {
            TopSampler sampler = connection.checked(() -> new TopSampler(connection));
            // Looking at the process now and then shows that it has ended, however long the interval is.
            Deadline end = Deadline.after(interval);
            boolean interrupted = false;
            while (!end.passed() && !interrupted && process.alive()) {
                interrupted = interruption.signal().await(Math.min(500, end.millisLeft() + 1), TimeUnit.MILLISECONDS);
            }
            TopSample sample = connection.checked(sampler::next);
            try {
                sample = sample.with(new LedgerSeries(process, permits.look()).next(), null);
            } catch (Problem problem) {
                sample = sample.with(null, LiveTop.noLedger(problem));
            }
            ThreadTable table = new ThreadTable(order, group);
            print(
                    json
                            ? TopJson.of(sample, table)
                            : String.join("\n", new TopText(sample, table, Style.detect()).once(all)) + "\n");
            sample.notes().forEach(this::note);
            return interruption.finish(0);
        }
    }
}
