package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Answer;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.MemoryJson;
import dev.tidemark.cli.terminal.WalkLine;
import dev.tidemark.cli.text.MemoryText;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.live.Access;
import dev.tidemark.internal.sources.live.Baseline;
import dev.tidemark.internal.sources.live.FollowUpWalk;
import dev.tidemark.internal.sources.live.Growth;
import dev.tidemark.internal.sources.live.LookEvidence;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.MemoryLook;
import dev.tidemark.internal.sources.live.Trim;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes a look at a process, and prints it. */
record Looks(PrintWriter out, PrintWriter err) {
    /** The heap is walked, and the JVM paused, only if there is something to explain. The look and the walk share the budget. */
    Answer look(Proc process, Options options, boolean pause, Function<Memory, Answer> diagnose) {
        Deadline end = Deadline.after(options.budget());
        Answer answer = diagnose.apply(MemoryLook.at(process, options));
        if (!answer.report().worthAWalk()) {
            return pause
                    ? diagnose.apply(
                            answer.memory().withNote("The JVM was not paused, since there is nothing to explain."))
                    : answer;
        }
        Options rest = new Options(
                options.readMemory(), options.attach(), Duration.ofMillis(end.millisLeft()), options.cgroup());
        try (WalkLine line = new WalkLine(err, Style.ofErrors(), process.pid(), new CountDownLatch(1))) {
            return diagnose.apply(FollowUpWalk.after(answer.memory(), process, rest, pause, line));
        }
    }

    static Answer answer(Memory memory, @Nullable Baseline baseline, @Nullable Trim trim) {
        Growth growth = baseline == null ? null : Growth.between(baseline, memory);
        Evidence evidence = LookEvidence.of(memory, baseline);
        return new Answer(memory, Diagnosis.of(evidence), Diagnosis.knownSizes(evidence), growth, trim);
    }

    void print(Answer answer, boolean json, boolean all) {

        out.print(render(answer, json, all));
        out.flush();
        // The text has that one in the answer itself.
        Access access = answer.memory().access();
        access.notes().stream()
                .filter(note -> json || !note.equals(access.refusal()))
                .forEach(note -> Notes.print(err, note));
    }

    static String render(Answer answer, boolean json, boolean all) {
        return json ? MemoryJson.result(answer) : MemoryText.render(answer, Style.detect(), all);
    }
}
