package dev.tidemark.internal.tracing.remote;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.tracing.TraceStatus;
import dev.tidemark.internal.tracing.file.TdfText;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The agent's answer to {@code tidemark trace}: a line for each fact, led by a word. Either side skips words it does not know. */
public final class TraceReply {
    private TraceReply() {}

    public static String refusal(String message) {
        return line("refused", message);
    }

    public static String text(TraceStatus status) {
        return Stream.of(
                        status.options().stream().map(option -> line("option", option)),
                        status.files().stream().map(file -> line("file", file)),
                        status.counts().entrySet().stream()
                                .map(count -> line("count", count.getKey() + " " + count.getValue())),
                        status.skipped().stream().map(name -> line("skipped", name)),
                        status.notes().stream().map(note -> line("note", note)),
                        TdfText.text(status.components()).lines().map(definition -> line("tdf", definition)),
                        Stream.of(
                                line("suspended", String.valueOf(status.suspended())),
                                line("methods", String.valueOf(status.methods()))))
                .flatMap(lines -> lines)
                .collect(Collectors.joining());
    }

    private static String line(String word, String text) {
        return word + " " + text.replaceAll("\\R", " ") + "\n";
    }

    static TraceStatus parse(String text) {
        Map<String, List<String>> facts = text.lines()
                .map(line -> line.split(" ", 2))
                .filter(words -> words.length == 2)
                .collect(Collectors.groupingBy(
                        words -> words[0], Collectors.mapping(words -> words[1], Collectors.toList())));
        Function<String, List<String>> all = word -> facts.getOrDefault(word, List.of());
        for (String refusal : all.apply("refused")) {
            int end = refusal.lastIndexOf("; ");
            throw new Problem(
                    refusal.substring(0, Math.max(0, end)),
                    refusal.substring(end + 1).strip());
        }
        Map<String, Long> counts = new LinkedHashMap<>();
        all.apply("count").stream()
                .filter(count -> count.matches("\\S+ \\d{1,18}"))
                .forEach(count -> counts.put(count.split(" ")[0], Long.valueOf(count.split(" ")[1])));
        return new TraceStatus(
                all.apply("option"),
                all.apply("suspended").contains("true"),
                all.apply("file"),
                all.apply("methods").stream()
                        .filter(count -> count.matches("\\d{1,18}"))
                        .mapToLong(Long::parseLong)
                        .max()
                        .orElse(0),
                counts,
                all.apply("skipped"),
                all.apply("note"),
                all.apply("tdf").isEmpty()
                        ? List.of()
                        : TdfText.definitions("the JVM's answer", String.join("\n", all.apply("tdf"))));
    }
}
