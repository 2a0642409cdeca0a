package dev.tidemark.internal.runtime.hotspot;

import dev.tidemark.internal.runtime.Launcher;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * A {@code java} command line, split where the launcher splits it.
 *
 * @param main the main class, or the name of the jar; empty when an argument file hides it
 */
public record JavaCommand(List<String> options, String main) {
    public JavaCommand {
        options = List.copyOf(options);
    }

    public static JavaCommand parse(List<String> words) {
        List<String> options = new ArrayList<>();
        boolean hidden = false;
        for (int i = 1; i < words.size(); i++) {
            String word = words.get(i);
            if (Launcher.takesValue(word)) {
                i++;
            } else if (word.startsWith("--module=")) {
                return new JavaCommand(options, shorten(word.substring("--module=".length())));
            } else if (word.startsWith("-")) {
                options.add(word);
            } else if (word.startsWith("@")) {
                hidden = true;
            } else {
                return new JavaCommand(options, hidden ? "" : shorten(word));
            }
        }
        return new JavaCommand(options, "");
    }

    /**
     * Splits options that a JVM has joined with spaces. An option goes on until the next dash after a space, unless the
     * command line shows that dash to be part of it.
     */
    static List<String> splitOptions(String line, List<String> commandLine) {
        List<String> spaced =
                commandLine.stream().filter(word -> word.contains(" -")).toList();
        List<String> options = new ArrayList<>();
        String text = line.strip();
        for (int at = 0; at < text.length(); ) {
            int start = at;
            int whole = spaced.stream()
                    .filter(word -> text.startsWith(word, start))
                    .mapToInt(String::length)
                    .max()
                    .orElse(0);
            int next = text.indexOf(" -", start + whole);
            int end = next < 0 ? text.length() : next;
            options.add(text.substring(start, end));
            at = end + 1;
        }
        return options;
    }

    /** What to call a JVM. The counters are read only where the command line does not say, as under another launcher. */
    public static String name(List<String> words, String command, Supplier<PerfData> counters) {
        boolean java = !words.isEmpty() && shorten(words.get(0)).equals("java");
        String name = java ? parse(words).main() : "";
        if (name.isEmpty()) {
            // This counter holds the arguments too, which may be secret.
            String line = counters.get().string("sun.rt.javaCommand");
            String first = line.split(" ", 2)[0];
            int jar = first.startsWith("/") ? line.indexOf(".jar") : -1;
            name = shorten(jar < 0 ? first : line.substring(0, jar + ".jar".length()));
        }
        return name.isEmpty() ? command : name;
    }

    /** The file of a path, or the class of {@code module/class}. */
    private static String shorten(String word) {
        return word.substring(word.lastIndexOf('/') + 1);
    }
}
