package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.result.TraceListOutput;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.Component;
import dev.tidemark.internal.tracing.Destination;
import dev.tidemark.internal.tracing.Mismatch;
import dev.tidemark.internal.tracing.file.TraceFiles;
import dev.tidemark.internal.tracing.options.DocCheck;
import dev.tidemark.internal.tracing.options.Setup;
import dev.tidemark.internal.tracing.options.Spelling;
import dev.tidemark.internal.tracing.options.TraceOption;
import dev.tidemark.internal.tracing.options.Xtrace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark trace list}. */
@Command(
        name = "list",
        description = "Print the components, groups and tracepoints, from their definitions.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark trace list --select 'print=all{level3},print=!class'",
            "  tidemark trace list --tdf openj9/ j9mm",
            "  tidemark trace list --tdf openj9/ --check docs/xtrace.md"
        })
final class TraceListCommand extends Subcommand implements Callable<Integer> {
    @Parameters(paramLabel = "COMPONENT", description = "Only these, with each tracepoint.")
    List<String> names = new ArrayList<>();

    @Option(
            names = "--select",
            paramLabel = "OPTIONS",
            description = "Only what these options, or this selection, would switch on.")
    List<String> select = new ArrayList<>();

    @Option(
            names = "--tdf",
            paramLabel = "DIR",
            description = "OpenJ9's instead, from its .tdf files or J9TraceFormat.dat.")
    @Nullable
    Path tdf;

    @Option(
            names = "--pid",
            paramLabel = "PID",
            description = "Also those of this JVM's application. It loads the agent.")
    @Nullable
    String target;

    @Option(
            names = "--check",
            paramLabel = "DOC.md",
            description = "List what its tables lack or get wrong, and then exit with 3.")
    @Nullable
    Path document;

    @Option(names = "--markdown", description = "Print tables for a document.")
    boolean markdown;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--all", description = "With --tdf, list each tracepoint too.")
    boolean all;

    @Override
    public Integer call() {
        if ((markdown && (json || document != null))
                || (tdf != null && target != null)
                || (document != null && !select.isEmpty())) {
            throw usage("--markdown, --json, --check and --select, or --tdf and --pid, cannot go together so");
        }
        List<Component> known = components();
        List<Component> components = names.isEmpty()
                ? known
                : names.stream().map(name -> named(name, known)).distinct().toList();
        if (document != null) {
            List<Mismatch> mismatches = DocCheck.of(TraceFiles.text(document), components)
                    .orElseThrow(() -> new Problem(
                            document + " has no table with a column of components",
                            "give it headings such as those of 'tidemark trace list --markdown'"));
            print(
                    json
                            ? TraceListOutput.mismatchesJson(mismatches)
                            : TraceListOutput.mismatchesText(mismatches, Style.detect()));
            return mismatches.isEmpty() ? 0 : ExitStatus.CONDITION_HELD;
        }
        List<TraceOption> options = TraceOptions.parse(
                spec, select.stream().map(TraceListCommand::asOption).toList());
        List<String> notes = TraceOptions.check(spec, options, known);
        Setup setup = new Setup(options);
        TraceListOutput listing = new TraceListOutput(
                components,
                select.isEmpty()
                        ? null
                        : point -> Destination.of(setup.stateOf(point).bits()));
        boolean withPoints = all || tdf == null || !names.isEmpty() || !select.isEmpty();
        print(
                json
                        ? listing.json(withPoints)
                        : markdown ? listing.markdown(withPoints) : listing.text(Style.detect(), withPoints));
        notes.forEach(this::note);
        return 0;
    }

    private static String asOption(String text) {
        boolean bare =
                !text.contains("=") && !text.startsWith("-X") && !Xtrace.names().contains(text);
        return !bare ? text : text.startsWith("{") ? "print=" + text : "print={" + text + "}";
    }

    private List<Component> components() {
        return tdf != null
                ? TraceFiles.definitions(tdf)
                : Stream.concat(
                                BuiltIn.components().stream(),
                                Stream.ofNullable(target)
                                        .flatMap(pid -> TraceCommand.ask(Jvms.resolve(pid), "").components().stream()))
                        .toList();
    }

    private Component named(String name, List<Component> known) {
        return known.stream()
                .filter(each -> each.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> usage("there is no component '" + name + "'; the nearest is '"
                        + Spelling.nearest(
                                name, known.stream().map(Component::name).toList()) + "'"));
    }
}
