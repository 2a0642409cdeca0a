package dev.tidemark.cli.result;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.process.ListedJvm;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The list of JVMs, as text or JSON. */
public final class PsOutput {
    private PsOutput() {}

    public static String text(List<ListedJvm> jvms, Style style) {
        return String.join("\n", lines(jvms, style)) + "\n";
    }

    /** A page of the list, with one JVM marked. */
    public static List<String> menu(List<ListedJvm> jvms, int chosen, int page, Style style) {
        List<String> rows = lines(jvms, Style.PLAIN);
        List<String> menu = new ArrayList<>(List.of(style.paint(Style.BOLD, "  " + rows.get(0))));
        for (int i = chosen / page * page; i < jvms.size() && menu.size() <= page; i++) {
            menu.add(i == chosen ? style.paint(Style.INVERSE, "> " + rows.get(i + 1)) : "  " + rows.get(i + 1));
        }
        menu.add("");
        menu.add(style.paint(
                Style.DIM,
                jvms.isEmpty()
                        ? "No JVM is running in this pid namespace; q quits."
                        : "Arrows choose a JVM, Enter watches it, q quits."));
        return menu;
    }

    private static List<String> lines(List<ListedJvm> jvms, Style style) {
        Table table = new Table(style, "rrrrl");
        table.add(Style.BOLD, "PID", "RSS MiB", "LIMIT MiB", "CPU cores", "MAIN");
        for (ListedJvm jvm : jvms) {
            table.add(
                    "",
                    String.valueOf(jvm.pid()),
                    Sizes.mib(jvm.rss()),
                    jvm.limit() == null ? "-" : Sizes.mib(jvm.limit()),
                    String.format(Locale.ROOT, "%.2f", jvm.cpu()),
                    jvm.name());
        }
        return table.lines();
    }

    public static String json(List<ListedJvm> jvms) {
        return Json.document()
                .putAll(
                        "jvms",
                        jvms,
                        jvm -> new Json()
                                .put("pid", jvm.pid())
                                .put("name", jvm.name())
                                .put("rss", jvm.rss())
                                .put("limit", jvm.limit())
                                .put("cpu", Math.round(jvm.cpu() * 100) / 100.0))
                .text();
    }
}
