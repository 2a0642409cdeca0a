package dev.tidemark.cli.command;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.Answer;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.MappedFiles;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Footprint;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.Access;
import dev.tidemark.internal.sources.live.Memory;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * {@code memory PID}, with at most {@code --open} and {@code --json}. Most of such a look's time goes to loading and linking
 * classes. The launcher gives it a class archive of its own. It does without the parser of arguments, and has another processor link the diagnosis while the process is read.
 */
public record UsualLook(String target, boolean open, boolean json) {
    public static Optional<UsualLook> of(List<String> arguments) {
        List<String> options = arguments.subList(Math.min(2, arguments.size()), arguments.size());
        return arguments.size() >= 2
                        && arguments.get(0).equals("memory")
                        && !arguments.get(1).startsWith("-")
                        && List.of("--open", "--json").containsAll(options)
                ? Optional.of(new UsualLook(arguments.get(1), options.contains("--open"), options.contains("--json")))
                : Optional.empty();
    }

    public void run(PrintWriter out, PrintWriter err) throws IOException {
        CompletableFuture<?> linked = Runtime.getRuntime().availableProcessors() == 1
                ? CompletableFuture.completedFuture(null)
                : CompletableFuture.runAsync(
                        () -> Looks.render(Looks.answer(sample(), null, null), json, false),
                        task -> new Thread(task, "linking").start());
        Jvms.hint(target).ifPresent(hint -> Notes.print(err, hint));
        Proc process = Jvms.resolve(target);
        Looks looks = new Looks(out, err);
        Answer answer;
        try (OpenedMemory opened = Environment.open(process, open)) {
            answer = looks.look(
                    process, new Options(true, true, Options.DEFAULT_BUDGET, Environment.cgroup()), false, memory -> {
                        // Two threads that initialise the same classes could wait for each other.
                        linked.join();
                        return Looks.answer(memory, null, null);
                    });
        }
        looks.print(answer, json, false);
    }

    /** A healthy JVM that is made up. Its answer is thrown away. */
    private static Memory sample() {
        List<Row> rows = Stream.of(Kind.values())
                .map(kind -> new Row(
                        kind,
                        2 * MIB,
                        null,
                        null,
                        Basis.MEASURED,
                        List.of(new Row.Child("a", MIB, 1), new Row.Child("b", MIB, 1)),
                        0))
                .toList();
        long rss = 2 * MIB * rows.size();
        return new Memory(
                new Identity(1, "", 0),
                Instant.now(),
                new Footprint(rss, rss, rss, 0, rss, 0, 0, 0),
                new Ledger(rows),
                new Malloc(
                        Malloc.GLIBC,
                        null,
                        2 * MIB,
                        Basis.MEASURED,
                        1,
                        0L,
                        List.of(new Malloc.Blocks(KIB, KIB, MIB), new Malloc.Blocks(32, KIB, 32 * KIB))),
                new MappedFiles(100, null, List.of()),
                new Vm("17", "G1", GIB, MIB, MIB, 1L, 0L, List.of(), List.of(), Set.of(), List.of(), null),
                null,
                null,
                List.of(),
                null,
                null,
                new Access(true, true, null, List.of()));
    }
}
