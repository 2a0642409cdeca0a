package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.html.Exports;
import dev.tidemark.cli.json.CompareJson;
import dev.tidemark.cli.text.CompareText;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.sources.compare.Comparison;
import dev.tidemark.internal.sources.compare.Run;
import dev.tidemark.internal.sources.files.FileLook;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark compare}. */
@Command(
        name = "compare",
        description = {
            "Say whether a change helped, from the files of two runs: snapshots, states, recordings, or any other that 'report' reads."
        },
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark compare before.jfr after.jfr --html change.html",
            "  tidemark compare main.json branch.json --fail-on leak --max-growth 50m"
        })
public final class CompareCommand extends Subcommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "BEFORE", description = "The file of the run before the change.")
    Path before = Path.of("");

    @Parameters(index = "1", paramLabel = "AFTER", description = "That of the run after it.")
    Path after = Path.of("");

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--all", description = "List every account.")
    boolean all;

    @Mixin
    HtmlOption html = new HtmlOption();

    @Option(
            names = "--fail-on",
            paramLabel = "VERDICT",
            split = ",",
            converter = Converters.VerdictName.class,
            description =
                    "Exit with 3 if AFTER has a new finding of leak, suspect, sizing, awaiting-gc, retained, cache or spike.")
    List<Verdict> verdicts = new ArrayList<>();

    @Option(
            names = "--max-growth",
            paramLabel = "SIZE",
            converter = Growth.class,
            description = "Exit with 3 if AFTER's RSS is more than this above BEFORE's, at the end or at the peak.")
    @Nullable
    Long maxGrowth;

    static final class Growth implements CommandLine.ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return text.equals("0") ? 0 : Converters.size(text, 0);
        }
    }

    @Override
    public Integer call() {
        html.check(spec, before, after);
        Comparison comparison = Comparison.of(run(before), run(after));
        print(
                json
                        ? CompareJson.of(comparison)
                        : CompareText.render(before.toString(), after.toString(), comparison, Style.detect(), all));
        html.write(spec, () -> Exports.html(before.toString(), after.toString(), comparison));
        boolean grew = maxGrowth != null && comparison.growth() > maxGrowth;
        if (grew) {
            note("It grew by " + Sizes.of(comparison.growth()) + ", which is more than --max-growth allows.");
        }
        boolean gated = maxGrowth != null || !verdicts.isEmpty();
        if (gated && comparison.after().failure().isPresent()) {
            note("A run that died or failed passes no gate.");
            return ExitStatus.CONDITION_HELD;
        } else if (grew
                || comparison.introduced().stream().map(Finding::verdict).anyMatch(verdicts::contains)) {
            return ExitStatus.CONDITION_HELD;
        } else if (gated && comparison.after().cutShort()) {
            throw new Problem(
                    after + " is cut short, so it cannot pass a gate", "let the recording end, and copy it whole");
        }
        return 0;
    }

    private static Run run(Path file) {
        FileLook look = InputFiles.look(List.of(file), List.of());
        return Run.of(look.merged(), look.onlySnapshot(), look.isCutShort());
    }
}
