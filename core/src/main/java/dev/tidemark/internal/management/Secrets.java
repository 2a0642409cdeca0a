package dev.tidemark.internal.management;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Masks passwords and tokens. Where one ends cannot be told, since it may hold any character, so all that follows its
 * start in the same argument, value or line is masked with it.
 */
public final class Secrets {
    public static final String MASK = "***";

    private static final Pattern WORD_BREAK = Pattern.compile("[^A-Za-z]+|(?<=[a-z])(?=[A-Z])");
    private static final Pattern SECRET_WORD = Pattern.compile(".*(?:password|passwd|passphrase|secret|credential).*"
            + "|.*(?:token|pwd|apikey|accesskey|privatekey|licensekey|storepass|keypass)"
            + "|d?pass|pw|d?key|keys|tokens|auth|authorization|jaas|dsn|cookie|sig|signature|salt|webhook|headers");

    /** A name and what gives it a value: an equals sign, a colon, or a space if the name is an option. A path takes no colon. */
    private static final Pattern NAME =
            Pattern.compile("(?<![\\w./\\[\\]-])(-[\\w.-]++(?= +[^ -])|[\\w./\\[\\]-]++(?=[\\\\\"']{0,2} ?=)"
                    + "|[\\w.\\[\\]-]++(?=[\\\\\"']{0,2} ?:(?!:)))[\\\\\"']{0,2} ?[=: ]");

    /** The lines that have arguments, flags or variables as they are, line breaks and all. */
    private static final Pattern VERBATIM =
            Pattern.compile("jvm_args: |java_command: |Command Line: |-XX:|[A-Z_]+=|(?:java|sun)\\.rt\\.| *ccstr");

    /** How a line starts that is an entry of its own, and not the rest of a value with a line break in it. */
    private static final Pattern ENTRY =
            Pattern.compile("$|#|\\s*[a-z_]+ +\\w+ +:?= |[a-zA-Z][\\w.\\[\\]/ ()-]{0,200}+(?:: |=[^=])");

    /** The password in a URL or in Oracle's address, or a credential of HTTP. A file of properties escapes its colons. */
    private static final Pattern UNNAMED =
            Pattern.compile("(?:://[^/:@ ]{0,200}+:|:thin\\\\?:[^/:@ ]{1,200}+/)(?=[^ ]{1,1000}?@)"
                    + "| (?:-u|--user) [^ :]{1,200}+:|://(?=[^/:@ ]{20,1000}+@)|\\b(?:Bearer|Basic) (?=[\\w+/=.-]{8})");

    private Secrets() {}

    /** Masks the value of a property or flag. */
    public static String value(String name, String value) {
        if (name.equals("sun.java.command") || !secret(name) || value.isEmpty()) {
            return text(value);
        }
        return MASK;
    }

    /** Masks the output of a command, in which a secret may run over several lines. */
    public static List<String> lines(List<String> lines) {
        List<String> masked = new ArrayList<>();
        boolean inSecret = false;
        for (String line : lines) {
            inSecret &= !ENTRY.matcher(line).lookingAt();
            String shown = inSecret ? MASK : text(line);
            inSecret |= !shown.equals(line) && VERBATIM.matcher(line).lookingAt();
            masked.add(shown);
        }
        return List.copyOf(masked);
    }

    public static String text(String text) {
        Matcher unnamed = UNNAMED.matcher(text);
        int start = unnamed.find() ? unnamed.end() : text.length();
        Matcher name = NAME.matcher(text);
        while (name.find() && name.end() < start) {
            if (secret(name.group(1))) {
                start = name.end();
            }
        }
        return start < text.length() ? text.substring(0, start) + MASK : text;
    }

    private static boolean secret(String name) {
        String bare = name.startsWith("-D") ? name.substring(2) : name;
        for (String word : WORD_BREAK.split(bare.replaceAll("(?i)key[._-]?(?=store)", ""))) {
            if (word.length() < 100
                    && SECRET_WORD.matcher(word.toLowerCase(Locale.ROOT)).matches()) {
                return true;
            }
        }
        return false;
    }
}
