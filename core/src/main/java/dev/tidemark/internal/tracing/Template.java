package dev.tidemark.internal.tracing;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A printf template, bound to the kinds of its arguments. It runs inside any traced method, so the usual conversions use
 * nothing but a {@link StringBuilder}.
 */
public final class Template {
    public static final int MAX_ARGUMENTS = 8;
    static final int MAX_LENGTH = 300;

    // These letters stand for the kinds of argument. A number is held in a long, a double as its bits.
    public static final char INT = 'I';
    public static final char LONG = 'J';
    public static final char CHAR = 'C';
    public static final char BOOLEAN = 'Z';
    public static final char DOUBLE = 'D';
    public static final char TEXT = 'S';

    /** The number of a traced method, which stands for its name. */
    public static final char METHOD = 'M';

    private static final Pattern CONVERSION =
            Pattern.compile("%([-+0 #]{0,5})(\\d{0,2})(?:\\.(\\d{1,2}))?(?:hh?|ll?|[LzP])?([cdiouxXeEfgGps%])|%");

    private record Conversion(String before, String flags, int width, int precision, char conversion, char kind) {}

    private final Conversion[] parts;
    private final String end;

    private Template(List<Conversion> parts, String end) {
        this.parts = parts.toArray(Conversion[]::new);
        this.end = end;
    }

    /** Throws an IllegalArgumentException if they do not fit. */
    public static Template of(String text, String kinds) {
        if (text.length() > MAX_LENGTH || kinds.length() > MAX_ARGUMENTS) {
            throw new IllegalArgumentException(
                    "a template has at most " + MAX_LENGTH + " characters and " + MAX_ARGUMENTS + " arguments");
        }
        List<Conversion> parts = new ArrayList<>();
        StringBuilder before = new StringBuilder();
        Matcher found = CONVERSION.matcher(text);
        while (found.find()) {
            found.appendReplacement(before, "");
            if (found.group(4) == null) {
                throw misfit(text, "has no conversion that is known at character " + (found.start() + 1));
            } else if (found.group(4).equals("%")) {
                before.append('%');
            } else if (parts.size() == kinds.length()) {
                throw misfit(text, "has no argument for " + found.group() + ", its conversion " + (parts.size() + 1));
            } else if (!fits(found.group(4).charAt(0), kinds.charAt(parts.size()))) {
                throw misfit(
                        text,
                        "cannot show argument " + (parts.size() + 1) + " with " + found.group() + "; %s shows any");
            } else {
                parts.add(new Conversion(
                        before.toString(),
                        found.group(1),
                        found.group(2).isEmpty() ? 0 : Integer.parseInt(found.group(2)),
                        found.group(3) == null ? -1 : Integer.parseInt(found.group(3)),
                        found.group(4).charAt(0),
                        kinds.charAt(parts.size())));
                before.setLength(0);
            }
        }
        if (parts.size() < kinds.length()) {
            throw misfit(text, "has no conversion for argument " + (parts.size() + 1));
        }
        return new Template(parts, found.appendTail(before).toString());
    }

    private static IllegalArgumentException misfit(String text, String how) {
        return new IllegalArgumentException("the template \"" + text + "\" " + how);
    }

    private static boolean fits(char conversion, char kind) {
        return switch (conversion) {
            case 's' -> "IJCZDSM".indexOf(kind) >= 0;
            case 'p' -> kind == INT || kind == LONG || kind == TEXT;
            case 'c' -> kind == CHAR || kind == INT;
            case 'e', 'E', 'f', 'g', 'G' -> kind == DOUBLE;
            default -> kind == INT || kind == LONG;
        };
    }

    /** {@code texts} has those of the kinds {@link #TEXT} and {@link #METHOD}, at the same index. */
    public String format(long[] numbers, String[] texts) {
        StringBuilder out = new StringBuilder();
        for (int i = 0; i < parts.length; i++) {
            Conversion part = parts[i];
            String value = part.kind() == TEXT || part.kind() == METHOD ? texts[i] : number(part, numbers[i]);
            boolean cut = part.conversion() == 's' && part.precision() >= 0 && part.precision() < value.length();
            pad(out.append(part.before()), part, cut ? value.substring(0, part.precision()) : value);
        }
        return out.append(end).toString();
    }

    /** The text for a record that was kept without its arguments. */
    public String blank() {
        StringBuilder out = new StringBuilder();
        for (Conversion part : parts) {
            out.append(part.before()).append("???");
        }
        return out.append(end).toString();
    }

    private static String number(Conversion part, long value) {
        long unsigned = part.kind() == INT ? value & 0xffffffffL : value;
        boolean marked = part.flags().indexOf('#') >= 0;
        String sign = part.flags().indexOf('+') >= 0 ? "+" : part.flags().indexOf(' ') >= 0 ? " " : "";
        if (part.kind() == BOOLEAN) {
            return value != 0 ? "true" : "false";
        } else if (part.kind() == CHAR || part.conversion() == 'c') {
            return String.valueOf((char) value);
        } else if (part.kind() == DOUBLE) {
            double real = Double.longBitsToDouble(value);
            String precision = part.precision() < 0 ? "" : "." + part.precision();
            return part.conversion() == 's'
                    ? Double.toString(real)
                    : (value < 0 ? "" : sign) + String.format(Locale.ROOT, "%" + precision + part.conversion(), real);
        }
        return switch (part.conversion()) {
            case 'u' -> digits(part, Long.toUnsignedString(unsigned));
            case 'o' -> (marked ? "0" : "") + digits(part, Long.toOctalString(unsigned));
            case 'x' -> (marked ? "0x" : "") + digits(part, Long.toHexString(unsigned));
            case 'X' ->
                (marked ? "0X" : "") + digits(part, Long.toHexString(unsigned).toUpperCase(Locale.ROOT));
            case 'p' -> "0x" + Long.toHexString(unsigned);
            case 's' -> Long.toString(value);
            default ->
                (value < 0 ? "-" : sign) + digits(part, Long.toString(value).substring(value < 0 ? 1 : 0));
        };
    }

    private static String digits(Conversion part, String digits) {
        return "0".repeat(Math.max(0, part.precision() - digits.length())) + digits;
    }

    private static void pad(StringBuilder out, Conversion part, String value) {
        int missing = Math.max(0, part.width() - value.length());
        if (missing == 0 || part.flags().indexOf('-') >= 0) {
            out.append(value).append(" ".repeat(missing));
        } else if (part.flags().indexOf('0') >= 0
                && part.conversion() != 's'
                && part.conversion() != 'c'
                && part.kind() != TEXT) {
            int lead = value.regionMatches(true, 0, "0x", 0, 2) ? 2 : "+- ".indexOf(value.charAt(0)) >= 0 ? 1 : 0;
            out.append(value, 0, lead).append("0".repeat(missing)).append(value, lead, value.length());
        } else {
            out.append(" ".repeat(missing)).append(value);
        }
    }
}
