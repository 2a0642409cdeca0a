package dev.tidemark.internal.tracing.options;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A piece of the options, which knows where it stands so that a mistake can say so. */
record Span(String text, int offset, String source) {
    Span part(int from, int to) {
        return new Span(text.substring(from, to), offset + from, source);
    }

    Span from(int start) {
        return part(start, text.length());
    }

    Span stripped() {
        int start = text.length() - text.stripLeading().length();
        return part(start, start + text.strip().length());
    }

    boolean isEmpty() {
        return text.isEmpty();
    }

    String lower() {
        return text.toLowerCase(Locale.ROOT);
    }

    /** Splits the text at each separator outside braces. */
    List<Span> split(char separator) {
        List<Span> parts = new ArrayList<>();
        int start = 0;
        for (int at = 0; at < text.length(); at++) {
            if (text.charAt(at) == '{') {
                at = closing(at);
            } else if (text.regionMatches(true, at, "tpnid(", 0, "tpnid(".length())) {
                at = text.indexOf(')', at) < 0 ? text.length() : text.indexOf(')', at);
            } else if (text.charAt(at) == '}') {
                throw from(at).wrong("a '}' closes nothing", "take it out, or add its '{'");
            } else if (text.charAt(at) == separator) {
                parts.add(part(start, at).stripped());
                start = at + 1;
            }
        }
        parts.add(from(start).stripped());
        return parts;
    }

    private int closing(int opening) {
        int depth = 0;
        for (int at = opening; at < text.length(); at++) {
            depth += text.charAt(at) == '{' ? 1 : text.charAt(at) == '}' ? -1 : 0;
            if (depth == 0) {
                return at;
            }
        }
        throw from(opening).wrong("a '{' is never closed", "add its '}', and quote the options for the shell");
    }

    /** Removes one pair of braces around the whole. */
    Span unwrapped() {
        return text.startsWith("{") && closing(0) == text.length() - 1
                ? part(1, text.length() - 1).stripped()
                : this;
    }

    long number(long least, long most, String what) {
        if (text.matches("[-+]?\\d{1,18}") && Long.parseLong(text) >= least && Long.parseLong(text) <= most) {
            return Long.parseLong(text);
        }
        throw wrong(what + " is '" + text + "'", "give a number from " + least + " to " + most);
    }

    /** Parses a size such as {@code 4096}, {@code 128k}, {@code 2m}, {@code 1.5g} or {@code 2GiB}. */
    long size(long least, long most, String what) {
        Matcher size =
                Pattern.compile("(\\d{1,13}(?:\\.\\d{1,3})?) ?(?:([kmg])i?b?)?").matcher(lower());
        long bytes = !size.matches()
                ? -1
                : (long) Math.scalb(
                        Double.parseDouble(size.group(1)),
                        size.group(2) == null ? 0 : 10 * ("kmg".indexOf(size.group(2)) + 1));
        if (bytes < least || bytes > most) {
            throw wrong(
                    what + " is '" + text + "'",
                    "give a size such as 64k or 2m, from " + Sizes.of(least) + " to " + Sizes.of(most));
        }
        return bytes;
    }

    /** Parses a time into milliseconds, which is also the unit of a bare number. */
    long time(String what) {
        Matcher time = Pattern.compile("(\\d{1,9})(ms|s|m|h|)").matcher(lower());
        if (!time.matches()) {
            throw wrong(what + " is '" + text + "'", "give a time such as 500ms or 30s");
        }
        return Long.parseLong(time.group(1))
                * Map.of("s", 1000L, "m", 60_000L, "h", 3_600_000L).getOrDefault(time.group(2), 1L);
    }

    Problem unknown(String what, Collection<String> names) {
        return wrong("'" + text + "' is not " + what, "the nearest is '" + Spelling.nearest(text, names) + "'");
    }

    Problem wrong(String cause, String nextStep) {
        return new Problem("at character " + (offset + 1) + " of " + source + ", " + cause, nextStep);
    }
}
