package dev.tidemark.agent.trace.hit;

import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.Jvm;
import dev.tidemark.agent.trace.buffer.BlockFile;
import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.agent.trace.buffer.Callers;
import dev.tidemark.agent.trace.buffer.Store;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.live.LookEvidence;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.MemoryLook;
import dev.tidemark.internal.tracing.options.Action;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;

/** The actions that write a file. Each runs on a thread of its own, since the one that waits for it may hold any lock. */
public final class Dumps {
    private static final int MAX_DUMPS = 100;
    private static final int MAX_HEAP_DUMPS = 3;
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("yyyyMMdd.HHmmss", Locale.ROOT).withZone(ZoneOffset.UTC);

    private static final AtomicInteger SEQUENCE = new AtomicInteger();
    private static final AtomicInteger DUMPS = new AtomicInteger();
    private static final AtomicInteger HEAP_DUMPS = new AtomicInteger();

    private Dumps() {}

    public static void allowMore() {
        DUMPS.set(0);
        HEAP_DUMPS.set(0);
    }

    static void take(Action action, InForce now, Caller caller, String cause) {
        int most = action == Action.HEAPDUMP ? MAX_HEAP_DUMPS : MAX_DUMPS;
        AtomicInteger taken = action == Action.HEAPDUMP ? HEAP_DUMPS : DUMPS;
        // A trigger without a count, on a busy method, would fill the disk.
        int number = taken.get() > most ? most + 2 : taken.incrementAndGet();
        if (number == most + 1) {
            Printer.say("after " + most + " such dumps, no more are written until the trace options are set again");
        } else if (number <= most) {
            String why = cause + " in the thread \"" + caller.thread.getName() + "\"";
            await(Callers.startDaemon("tidemark-dump", () -> write(action, now, why)));
        }
    }

    /** The dump has to show the thread where it is, even if that has been interrupted. */
    private static void await(Thread writer) {
        boolean interrupted = false;
        for (Deadline end = Deadline.after(PATIENCE); writer.isAlive() && !end.passed(); ) {
            try {
                writer.join(Math.max(1, end.millisLeft()));
            } catch (InterruptedException later) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static synchronized void write(Action action, InForce now, String why) {
        String pattern = Map.of(
                        Action.SNAP,
                        "Snap.%s.trc",
                        Action.JAVADUMP,
                        "javacore.%s.txt",
                        Action.HEAPDUMP,
                        "heapdump.%s.hprof")
                .getOrDefault(action, "ledger.%s.txt");
        String stamp = STAMP.format(Instant.now()) + "."
                + ProcessHandle.current().pid() + "." + String.format(Locale.ROOT, "%04d", SEQUENCE.incrementAndGet());
        Path file = now.dumpFolder().resolve(pattern.replace("%s", stamp));
        Store store = now.store();
        try (Jvm jvm = Jvm.current()) {
            switch (action) {
                case HEAPDUMP -> jvm.dumpHeap(file, false);
                case JAVADUMP -> text(file, why, jvm.execute("Thread.print -l"));
                case LEDGER -> text(file, why, ledger());
                default ->
                    Optional.ofNullable(store)
                            .orElseThrow(() -> new IOException("no tracepoint goes to a buffer"))
                            .snap(file);
            }
            Printer.say("wrote " + file + ", for " + why);
        } catch (IOException | RuntimeException | LinkageError | VirtualMachineError failure) {
            Printer.say("cannot write " + file + " (" + failure + "); the program goes on");
        }
    }

    private static void text(Path file, String why, List<String> lines) throws IOException {
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(BlockFile.createPrivate(file)))) {
            out.write(Printer.bytes("Written for " + why));
            out.write((String.join("\n", lines) + "\n").getBytes(UTF_8));
        }
    }

    private static List<String> ledger() {
        Memory memory = MemoryLook.at(Proc.self(), new Options(true, true, Duration.ofMillis(500), null));
        List<String> lines = new ArrayList<>();
        for (Finding finding : Diagnosis.of(LookEvidence.of(memory)).findings()) {
            lines.addAll(List.of("", finding.verdict().id().toUpperCase(Locale.ROOT) + "  " + finding.summary()));
            finding.advice().forEach(advice -> lines.add("  " + advice));
        }
        lines.add("");
        BiConsumer<String, Long> row =
                (name, bytes) -> lines.add(String.format(Locale.ROOT, "%-40s %9s MiB", name, Sizes.mib(bytes)));
        for (Row each : memory.ledger().rows()) {
            row.accept(each.kind().label(), each.resident());
            each.children().stream()
                    .filter(child -> child.resident() >= MIB)
                    .forEach(child -> row.accept("  " + child.name(), child.resident()));
        }
        row.accept(
                "RSS", memory.ledger().rows().stream().mapToLong(Row::resident).sum());
        return lines.stream()
                .map(line -> new String(Printer.bytes(line), UTF_8).stripTrailing())
                .toList();
    }
}
