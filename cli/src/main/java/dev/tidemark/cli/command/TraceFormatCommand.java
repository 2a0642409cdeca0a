package dev.tidemark.cli.command;

import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.result.TraceLines;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.sources.files.InputFile;
import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.Component;
import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.TraceLine;
import dev.tidemark.internal.tracing.file.TraceFiles;
import dev.tidemark.internal.tracing.options.Selection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark trace format}. */
@Command(
        name = "format",
        description = "Print the records of trace files in time order. Works while they are written, and after a kill.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark trace format /tmp/tidemark-1379.trc",
            "  tidemark trace format app*.trc --select mt --select '!mt{methodArguments}'"
        })
final class TraceFormatCommand extends Subcommand implements Callable<Integer> {
    private static final int MAX_FILES = 500;

    @Parameters(paramLabel = "FILE", arity = "1..*", description = "Buffers, outputs with their generations, or snaps.")
    List<Path> files = new ArrayList<>();

    @Option(
            names = "--select",
            paramLabel = "SELECTION",
            description = "Only these tracepoints, or with ! not these. They apply in order.")
    List<String> select = new ArrayList<>();

    @Option(
            names = "--thread",
            paramLabel = "NAME",
            description = "Only the threads with this in their name, or with this id.")
    String thread = "";

    @Option(names = "--indent", description = "Indent between an entry and its exit.")
    boolean indent;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Override
    public Integer call() {
        if (files.size() > MAX_FILES) {
            throw usage("at most " + MAX_FILES + " files are read at once");
        }
        Path reading = files.get(0);
        try (TraceFiles records = new TraceFiles()) {
            for (Path file : files) {
                reading = file;
                if (isUnbornGeneration(file)) {
                    note(file + " is empty: its process was killed as it made it.");
                } else {
                    // The reader keeps the file open, so an unpacked copy can go at once.
                    try (InputFile input = new InputFile(file)) {
                        input.read(plain -> {
                            records.add(plain);
                            return plain;
                        });
                    }
                }
            }
            printRecords(records);
            return 0;
        } catch (IOException failure) {
            throw new Problem(
                    "cannot read " + reading + ": " + SavedFiles.reason(failure),
                    "check its name, and run as the user that wrote it");
        }
    }

    /**
     * Whether a file was created by a process that was killed before it wrote anything. Such a file must not stop the
     * others from being read.
     */
    private boolean isUnbornGeneration(Path file) throws IOException {
        return Files.isRegularFile(file)
                && Files.size(file) == 0
                && files.stream().anyMatch(other -> other.toFile().length() > 0);
    }

    private void printRecords(TraceFiles records) throws IOException {
        List<String> notes = new ArrayList<>();
        List<Selection> selections = selections(records.components(), notes);
        IdentityHashMap<Definition, Boolean> wanted = new IdentityHashMap<>();
        TraceLines lines = new TraceLines(out(), json, indent);
        records.read(
                point -> wanted.computeIfAbsent(point, key -> Selection.keeps(selections, key)),
                line -> !isOfThread(line) || lines.print(line));
        notes.addAll(records.notes());
        if (lines.finish(notes) == 0) {
            notes.add(
                    select.isEmpty() && thread.isEmpty()
                            ? "There are no records. Only minimal, maximal and exception make any."
                            : "No record is selected.");
        }
        notes.forEach(this::note);
    }

    private List<Selection> selections(List<Component> recorded, List<String> notes) {
        List<Component> builtIn = BuiltIn.components();
        List<Component> known = Stream.concat(
                        builtIn.stream(),
                        recorded.stream()
                                .filter(each ->
                                        builtIn.stream().map(Component::name).noneMatch(each.name()::equals)))
                .toList();
        try {
            List<Selection> selections = select.stream().map(Selection::parse).toList();
            selections.forEach(selection -> notes.addAll(selection.check(known)));
            return selections;
        } catch (Problem wrong) {
            throw TraceOptions.usage(spec, wrong);
        }
    }

    private boolean isOfThread(TraceLine line) {
        return thread.isEmpty()
                || line.threadName().contains(thread)
                || thread.equals("0x" + Long.toHexString(line.thread()))
                || thread.equals(String.valueOf(line.thread()));
    }
}
