package dev.tidemark.cli.result;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.Json;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** What a command has to say, as text or as JSON. Only the form that is wanted is made. */
public final class Result {
    private final Function<Style, List<String>> text;
    private final UnaryOperator<Json> json;

    Result(Function<Style, List<String>> text, UnaryOperator<Json> json) {
        this.text = text;
        this.json = json;
    }

    public String text(Style style) {
        return text.apply(style).stream().map(line -> line + "\n").collect(Collectors.joining());
    }

    public String json(long pid, List<String> notes) {
        return json.apply(Json.document().put("pid", pid)).put("notes", notes).text();
    }

    public String jsonLine(long pid) {
        return json.apply(Json.document().put("pid", pid)).line();
    }
}
