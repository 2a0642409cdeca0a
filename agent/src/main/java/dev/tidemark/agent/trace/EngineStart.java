package dev.tidemark.agent.trace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.agent.trace.buffer.BlockFile;
import dev.tidemark.agent.trace.buffer.Callers;
import dev.tidemark.agent.trace.hit.Printer;
import dev.tidemark.agent.trace.weave.Skipped;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.tracing.TraceStatus;
import dev.tidemark.internal.tracing.file.TraceFiles;
import dev.tidemark.internal.tracing.remote.TraceRemote;
import dev.tidemark.internal.tracing.remote.TraceReply;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The engine's way in, from {@code -javaagent} and from {@code tidemark trace}. */
public final class EngineStart {
    private static final int MAX_NAMED = 5;

    private EngineStart() {}

    /** Whatever fails here, the program goes on. Without options, the engine only keeps the means to instrument. */
    public static void start(@Nullable String options, Instrumentation instrumentation) {
        Engine.use(instrumentation);
        if (options == null || options.isBlank()) {
            return;
        }
        Callers.untraced(() -> {
            try {
                if (options.startsWith(TraceRemote.REQUEST)) {
                    answer(options.substring(TraceRemote.REQUEST.length()));
                } else {
                    atStart(options);
                }
            } catch (Problem refused) {
                Printer.say(refused.getMessage() + ". The program runs without these trace options.");
            } catch (IOException | RuntimeException | LinkageError | VirtualMachineError failure) {
                Printer.say("the trace options were not taken (" + failure + "); the program goes on");
            }
            return options;
        });
    }

    private static void atStart(String options) {
        Engine.set(options).forEach(Printer::say);
        List<String> skipped = Skipped.all();
        skipped.stream().limit(MAX_NAMED).forEach(each -> Printer.say("not traced: " + each));
        if (skipped.size() > MAX_NAMED) {
            Printer.say(
                    "not traced: " + (skipped.size() - MAX_NAMED) + " more, which 'tidemark trace PID --all' lists");
        }
    }

    private static void answer(String request) throws IOException {
        String options = TraceFiles.text(Path.of(request));
        String reply;
        try {
            TraceStatus before = Engine.status(List.of());
            TraceStatus now = options.isEmpty() ? before : Engine.status(Engine.set(options));
            // Once it is off, what matters is what it left.
            reply = TraceReply.text(
                    !now.options().isEmpty()
                            ? now
                            : new TraceStatus(
                                    List.of(),
                                    false,
                                    before.files().stream()
                                            .filter(file -> Files.exists(Path.of(file)))
                                            .toList(),
                                    0,
                                    before.counts(),
                                    List.of(),
                                    now.notes(),
                                    now.components()));
        } catch (Problem refused) {
            reply = TraceReply.refusal(String.valueOf(refused.getMessage()));
        }
        Files.write(BlockFile.createPrivate(Path.of(request + TraceRemote.REPLY)), reply.getBytes(UTF_8));
    }
}
