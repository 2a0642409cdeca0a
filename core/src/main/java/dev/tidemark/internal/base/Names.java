package dev.tidemark.internal.base;

import java.util.List;
import java.util.regex.Pattern;

/** Tidies the names that a target gives, and folds those that differ only in their numbers into one pattern. */
public final class Names {
    private static final Pattern RANDOM_PART =
            Pattern.compile("[-_.]?(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\\d{7,}+)");

    private Names() {}

    /** Text from a target or a user, with whatever could steer a terminal or reorder a line replaced. */
    public static String plain(String text) {
        StringBuilder plain = new StringBuilder(text.length());
        for (int at = 0; at < text.length(); ) {
            int c = text.codePointAt(at);
            int type = Character.getType(c);
            boolean steers = type == Character.CONTROL
                    || type == Character.FORMAT
                    || type == Character.LINE_SEPARATOR
                    || type == Character.PARAGRAPH_SEPARATOR;
            plain.appendCodePoint(steers ? '?' : c);
            at += Character.charCount(c);
        }
        return plain.toString();
    }

    /** Gives the Java version from that of the VM, which on JDK 8 is 25.UPDATE-bBUILD. */
    public static String javaVersion(String vmVersion) {
        return vmVersion.replaceFirst("^25\\.(\\d+)-b\\d+$", "1.8.0_$1").replaceFirst("[-+].*", "");
    }

    /** Removes the random number or UUID that a library gets when it is unpacked from a jar. */
    public static String library(String fileName) {
        return RANDOM_PART.matcher(fileName).replaceAll("");
    }

    /**
     * Replaces each number with {@code *}, and each run of eight or more hex digits that has a number in it, as in a
     * hash or a UUID. One digit after a lone capital is part of a name: {@code G1}, {@code C2}, {@code S3}.
     */
    public static String pattern(String name) {
        StringBuilder pattern = new StringBuilder();
        int at = 0;
        while (at < name.length()) {
            int end = variablePartEnd(name, at);
            if (end == at) {
                pattern.append(name.charAt(at++));
            } else {
                // An address or a version is one number.
                int length = pattern.length();
                if (length >= 2 && pattern.charAt(length - 2) == '*' && pattern.charAt(length - 1) == '.') {
                    pattern.setLength(length - 1);
                } else {
                    pattern.append('*');
                }
                at = end;
            }
        }
        return pattern.toString();
    }

    private static int variablePartEnd(String name, int from) {
        int end = from;
        if (from == 0 || !Character.isLetterOrDigit(name.charAt(from - 1))) {
            boolean digits = false;
            while (end < name.length() && (hex(name.charAt(end)) || uuidDash(name, from, end))) {
                digits |= digit(name.charAt(end++));
            }
            if (digits && end - from >= 8) {
                return end;
            }
        }
        end = from;
        while (end < name.length() && digit(name.charAt(end))) {
            end++;
        }
        boolean afterLoneCapital = from > 0
                && Character.isUpperCase(name.charAt(from - 1))
                && (from == 1 || !Character.isLetter(name.charAt(from - 2)));
        return afterLoneCapital && end - from == 1 ? from : end;
    }

    private static boolean uuidDash(String name, int from, int at) {
        int index = at - from;
        return name.charAt(at) == '-'
                && name.length() - from >= 36
                && index >= 8
                && index <= 23
                && index % 5 == 3
                && name.charAt(from + 23) == '-';
    }

    private static boolean digit(char c) {
        return c >= '0' && c <= '9';
    }

    private static boolean hex(char c) {
        return digit(c) || (c >= 'a' && c <= 'f');
    }

    /** The name that Java source has for a class, given the JVM's own. It lacks the number that the JVM adds to a hidden class. */
    public static String ofClass(String internal) {
        int dimensions = 0;
        while (internal.startsWith("[", dimensions)) {
            dimensions++;
        }
        String name = internal.substring(dimensions);
        if (dimensions > 0) {
            int primitive = name.length() == 1 ? "ZBCSIJFD".indexOf(name) : -1;
            name = primitive >= 0
                    ? List.of("boolean", "byte", "char", "short", "int", "long", "float", "double")
                            .get(primitive)
                    : name.replaceFirst("^L(.*);$", "$1");
        }
        int lambda = name.indexOf("$$Lambda");
        int hidden = Math.max(name.indexOf("+0x"), name.indexOf("/0x"));
        int end = lambda >= 0 ? lambda + "$$Lambda".length() : hidden >= 0 ? hidden : name.length();
        return name.substring(0, end).replace('/', '.') + "[]".repeat(dimensions);
    }
}
