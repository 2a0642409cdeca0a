package dev.tidemark.cli.command;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.Threshold.Mark;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The {@code [NAME=]HIGH[:LOW]} of a threshold, as people type it. */
record ThresholdArgument(String name, Mark high, Mark low) {
    /** Without a low mark, a figure that hovers at the high one would cross at every poll. */
    private static final double DEFAULT_LOW = 0.95;

    private static final Pattern MARK = Pattern.compile("(\\d{1,15}(?:\\.\\d{1,6})?) ?(?:(%)|([kmgt])i?b?|b?)");

    static ThresholdArgument parse(String text, boolean named) {
        int equals = text.lastIndexOf('=');
        String[] marks = text.substring(equals + 1).split(":", -1);
        if (marks.length > 2 || (named ? equals <= 0 : equals >= 0)) {
            throw new IllegalArgumentException("'" + text + "' is not " + (named ? "NAME=" : "") + "HIGH[:LOW]");
        }
        Mark high = mark(marks[0]);
        return new ThresholdArgument(
                text.substring(0, Math.max(0, equals)).strip(),
                high,
                marks.length == 2 ? mark(marks[1]) : new Mark(high.value() * DEFAULT_LOW, high.share()));
    }

    static Mark mark(String text) {
        Matcher mark = MARK.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!mark.matches()) {
            throw new IllegalArgumentException("'" + text + "' is not a size or a share, such as 800m, 1.5g or 90%");
        }
        double number = Double.parseDouble(mark.group(1));
        if (mark.group(2) != null) {
            return Mark.share(number / 100);
        } else if (mark.group(3) == null && number < KIB) {
            throw new IllegalArgumentException("'" + text + "' needs a unit: k, m, g or %");
        }
        return new Mark(
                Math.scalb(number, mark.group(3) == null ? 0 : 10 * ("kmgt".indexOf(mark.group(3)) + 1)), false);
    }
}
