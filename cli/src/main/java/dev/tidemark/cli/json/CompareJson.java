package dev.tidemark.cli.json;

import dev.tidemark.internal.sources.compare.Change;
import dev.tidemark.internal.sources.compare.Comparison;
import dev.tidemark.internal.sources.compare.Run;
import dev.tidemark.internal.sources.history.History;
import org.jspecify.annotations.Nullable;

/** A comparison as JSON; {@code docs/json.md} lists the fields. */
public final class CompareJson {
    private CompareJson() {}

    public static String of(Comparison comparison) {
        return Json.document()
                .put("outcome", comparison.outcome())
                .put("before", run(comparison.before()))
                .put("after", run(comparison.after()))
                .put("growth", comparison.growth())
                .putAll("fixed", comparison.fixed(), ReportJson::finding)
                .putAll("introduced", comparison.introduced(), ReportJson::finding)
                .putAll("remaining", comparison.remaining(), ReportJson::finding)
                .putAll("unconfirmed", comparison.unconfirmed(), ReportJson::finding)
                .putAll("changes", comparison.changes(), CompareJson::change)
                .put("notes", comparison.cautions())
                .text();
    }

    private static Json run(Run run) {
        History history = run.history();
        return new Json()
                .put("formats", history.formats())
                .put("name", history.about().name())
                .put("pid", history.about().pid())
                .put("seconds", run.span().toMillis() / 1000.0)
                .put("death", run.report().death(), ReportJson::death);
    }

    private static Json change(Change change) {
        Json json = new Json().put("account", change.id()).put("kind", change.group());
        return level(level(json, "before", change.before()), "after", change.after());
    }

    private static Json level(Json json, String side, Change.@Nullable Level level) {
        return level == null
                ? json
                : json.put(side, level.bytes()).put(side + "Peak", level.peak()).put(side + "PerHour", level.perHour());
    }
}
