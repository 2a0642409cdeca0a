package dev.tidemark.cli.html;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cli.common.HoldersAnswer;
import dev.tidemark.cli.common.ReplayAnswer;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.sources.compare.Comparison;
import dev.tidemark.internal.sources.history.History;
import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An answer as the content of a file for another viewer. */
public final class Exports {
    private Exports() {}

    /** {@code files} are the names of those that the history was made of. */
    public static ByteBuffer html(History history, Report report, List<String> files) {
        return html(HistoryPage.of(
                history,
                report,
                history.lastCensus()
                        .filter(census -> !census.holders().isEmpty())
                        .orElse(null),
                files));
    }

    public static ByteBuffer html(String before, String after, Comparison comparison) {
        return html(ComparePage.of(before, after, comparison));
    }

    public static ByteBuffer html(History history, Report report, @Nullable Holders holders) {
        return html(HistoryPage.of(history, report, holders, List.of()));
    }

    public static ByteBuffer html(ReplayAnswer answer) {
        return html(ReplayPage.of(answer));
    }

    public static ByteBuffer html(HoldersAnswer answer) {
        return html(HoldersPage.of(answer));
    }

    private static ByteBuffer html(Page page) {
        StringOutput out = new StringOutput(1 << 17);
        TemplateEngine.createPrecompiled(
                        null, ContentType.Html, Exports.class.getClassLoader(), "dev.tidemark.cli.output.templates")
                .render("report.jte", page, out);
        return UTF_8.encode(out.toString());
    }

    public static ByteBuffer pprof(History history) {
        return ByteBuffer.wrap(Pprof.of(Profile.of(history), history.about().end()));
    }

    public static ByteBuffer pprof(HoldersAnswer answer) {
        return ByteBuffer.wrap(Pprof.of(answer.holders(), answer.time().toEpochMilli()));
    }

    public static ByteBuffer collapsed(History history) {
        return UTF_8.encode(Profile.of(history).collapsed());
    }
}
