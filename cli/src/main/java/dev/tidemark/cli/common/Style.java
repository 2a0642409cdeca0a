package dev.tidemark.cli.common;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.wording.HolderPaths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How text is shown: with colour, bars and wrapping on a terminal, and with none of them in a pipe.
 *
 * @param columns the terminal's width, or 0 for lines of any length
 */
public record Style(boolean colour, boolean unicode, int columns) {
    public static final Style PLAIN = new Style(false, false, 0);

    public static final String BOLD = "1";
    public static final String DIM = "2";
    public static final String RED = "1;31";
    public static final String YELLOW = "1;33";
    public static final String GREEN = "1;32";
    public static final String CYAN = "36";
    public static final String INVERSE = "1;7";

    private static final int MIN_COLUMNS = 60;
    private static final int MAX_COLUMNS = 120;

    /** The launcher gives the width only when standard output is a terminal. */
    public static Style detect() {
        return of(Integer.getInteger("tidemark.columns"));
    }

    /** The style for a result that goes to standard error. */
    public static Style ofErrors() {
        return of(Integer.getInteger("tidemark.errorColumns"));
    }

    private static Style of(@Nullable Integer columns) {
        if (columns == null) {
            return PLAIN;
        }
        boolean colour =
                Objects.requireNonNullElse(System.getenv("NO_COLOR"), "").isEmpty()
                        && !"dumb".equals(System.getenv("TERM"));
        return new Style(
                colour,
                "UTF-8".equals(System.getProperty("native.encoding")) && !Boolean.getBoolean("tidemark.ascii"),
                columns == 0 ? 80 : Math.max(MIN_COLUMNS, Math.min(MAX_COLUMNS, columns)));
    }

    public static String plain(String text) {
        return Names.plain(text);
    }

    /** Plain text, with the arrows of a path in ASCII where that is needed. */
    public String text(String text) {
        return plain(unicode ? text : HolderPaths.ascii(text));
    }

    /** Quotes a word where that is needed to paste it into a shell. */
    public static String shellWord(String word) {
        return word.matches("[\\w./:=+,@-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }

    public String paint(String code, String text) {
        return colour && !code.isEmpty() && !text.isBlank() ? "\033[" + code + "m" + text + "\033[0m" : text;
    }

    public String bar(long part, long whole, int width) {
        return colour
                ? (unicode ? "█" : "#").repeat((int)
                        Math.round((double) width * Math.max(0, Math.min(part, whole)) / Math.max(1, whole)))
                : "";
    }

    /** A bar up to a limit, with a stroke at the high mark. */
    public String gauge(long value, long mark, long limit, int width) {
        if (columns == 0) {
            return "";
        }
        long filled = Math.min(width, Sizes.share(width, value, limit));
        long stroke = Math.min(width - 1, Sizes.share(width, mark, limit));
        StringBuilder bar = new StringBuilder("[");
        for (int i = 0; i < width; i++) {
            bar.append(i == stroke ? '|' : i >= filled ? ' ' : unicode ? '█' : '#');
        }
        return bar.append(']').toString();
    }

    /** The characters for bars of rising height. */
    public static String levels(boolean unicode) {
        return unicode ? "▁▂▃▄▅▆▇█" : "_.-~=+*#";
    }

    /** Draws the last sizes of a series. Its full height is at least 8 MiB and 5% of them, so that noise looks flat. */
    public String sparkline(List<Long> series, int width) {
        if (series.size() < 2) {
            return "";
        }
        List<Long> shown = series.subList(Math.max(0, series.size() - width), series.size());
        String levels = levels(unicode);
        long least = Collections.min(shown);
        long range = Math.max(Collections.max(shown) - least, Math.max(8 * MIB, least / 20));
        return shown.stream()
                .map(value -> String.valueOf(
                        levels.charAt((int) Math.round((double) (value - least) * (levels.length() - 1) / range))))
                .collect(Collectors.joining());
    }

    /** Wraps text into lines. The first starts with {@code lead}, and the others are indented as far. */
    public List<String> wrap(String lead, String text) {
        List<String> lines = new ArrayList<>();
        StringBuilder line = new StringBuilder(lead);
        for (String word : text.split(" ")) {
            boolean started = line.length() > lead.length();
            if (columns > 0 && started && line.length() + 1 + word.length() >= columns) {
                lines.add(line.toString());
                line = new StringBuilder(" ".repeat(lead.length()));
            } else if (started) {
                line.append(' ');
            }
            line.append(word);
        }
        lines.add(line.toString());
        return lines;
    }
}
