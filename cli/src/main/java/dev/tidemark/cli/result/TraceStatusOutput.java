package dev.tidemark.cli.result;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.tracing.TraceStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** What {@code trace PID} prints. */
public final class TraceStatusOutput {
    private static final int SKIPPED_SHOWN = 10;

    private TraceStatusOutput() {}

    public static String text(int pid, TraceStatus status, Style style, boolean all) {
        boolean on = !status.options().isEmpty();
        List<String> lines = new ArrayList<>(List.of(style.paint(
                Style.BOLD,
                "Tracing is " + (!on ? "off" : status.suspended() ? "suspended" : "on") + " in pid " + pid
                        + (status.methods() == 0
                                ? "."
                                : ", with " + Sizes.count(status.methods(), "method") + " instrumented so far."))));
        status.options().forEach(option -> lines.add("  -Xtrace:" + Style.plain(option)));
        if (!status.counts().isEmpty()) {
            Table table = new Table(style, "lr");
            table.add(Style.BOLD, "tracepoint", "count");
            status.counts().forEach((name, count) -> table.add("", name, Sizes.count(count)));
            lines.add("");
            lines.addAll(table.lines());
        }
        if (!status.skipped().isEmpty()) {
            int shown = all
                    ? status.skipped().size()
                    : Math.min(SKIPPED_SHOWN, status.skipped().size());
            lines.addAll(List.of("", "Not traced:"));
            status.skipped().subList(0, shown).forEach(each -> lines.add("  " + Style.plain(each)));
            if (shown < status.skipped().size()) {
                lines.add("  and " + Sizes.count(status.skipped().size() - shown) + " more, with --all");
            }
        }
        List<String> next = new ArrayList<>();
        if (status.options().stream().anyMatch(option -> option.matches("(?is)i?print\\b.*"))) {
            next.add("Printed lines go to the JVM's own standard error.");
        }
        if (!status.files().isEmpty()) {
            next.add("To read the buffers: tidemark trace format " + Style.plain(filesWord(status)));
        }
        if (on) {
            next.add("To undo it all:      tidemark trace " + pid + " off");
        }
        return String.join("\n", lines) + "\n" + (next.isEmpty() ? "" : "\n" + String.join("\n", next) + "\n");
    }

    /** More generations are to come, and the last file has their pattern with "live" for the number. */
    private static String filesWord(TraceStatus status) {
        String last = status.files().get(status.files().size() - 1);
        int mark = last.lastIndexOf("live");
        if (mark >= 0
                && status.files().contains(last.substring(0, mark) + "0" + last.substring(mark + "live".length()))) {
            String end = last.substring(mark + "live".length());
            return Style.shellWord(last.substring(0, mark)) + "*" + (end.isEmpty() ? "" : Style.shellWord(end));
        }
        return status.files().stream().map(Style::shellWord).collect(Collectors.joining(" "));
    }

    public static String json(int pid, TraceStatus status) {
        return Json.document()
                .put("pid", pid)
                .put("on", !status.options().isEmpty())
                .put("suspended", status.suspended())
                .put("options", status.options())
                .put("files", status.files())
                .put("methods", status.methods())
                .putAll(
                        "counts",
                        List.copyOf(status.counts().entrySet()),
                        count -> new Json().put("tracepoint", count.getKey()).put("count", count.getValue()))
                .put("skipped", status.skipped())
                .put("notes", status.notes())
                .text();
    }
}
