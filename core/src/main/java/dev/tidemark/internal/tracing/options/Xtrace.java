package dev.tidemark.internal.tracing.options;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.tracing.Destination;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Parses what follows {@code -Xtrace:}. */
public final class Xtrace {
    /** The most that one file of records can hold, since it is mapped in one piece. */
    public static final long MAX_FILE = 2000 * MIB;

    static final int MAX_TEXT = 1 << 16;

    private static final Pattern PREFIX = Pattern.compile("(?i)(?:^|\\s+)-Xtrace(?::|(?=\\s|$))");
    private static final Map<String, Integer> DESTINATIONS = Map.of(
            "minimal", Destination.MINIMAL.bit(),
            "maximal", Destination.MAXIMAL.bit(),
            "count", Destination.COUNT.bit(),
            "print", Destination.PRINT.bit(),
            "iprint", Destination.PRINT.bit(),
            "exception", Destination.EXCEPTION.bit(),
            "external", Destination.EXTERNAL.bit(),
            "platform", 0,
            "none", 0xff);
    private static final List<String> BARE =
            List.of("suspend", "resume", "what", "help", "fatalassert", "nofatalassert", "off");
    private static final List<String> VALUED = List.of(
            "methods",
            "trigger",
            "buffers",
            "output",
            "exception.output",
            "maxstringlength",
            "stackdepth",
            "sleeptime",
            "suspendcount",
            "resumecount",
            "dumpdir",
            "largeallocation",
            "threshold",
            "for");

    private final UnaryOperator<String> files;
    private final List<TraceOption> options = new ArrayList<>();

    private Xtrace(UnaryOperator<String> files) {
        this.files = files;
    }

    /**
     * Takes one argument or several, each with its prefix or the first without.
     *
     * @param files from the name of a properties file to its text
     */
    public static List<TraceOption> parse(String text, UnaryOperator<String> files) {
        if (text.length() > MAX_TEXT) {
            throw new Problem("the trace options are over " + Sizes.count(MAX_TEXT) + " characters", "give fewer");
        }
        Xtrace parser = new Xtrace(files);
        Span all = new Span(text, 0, "the trace options");
        Matcher prefix = PREFIX.matcher(text);
        int start = 0;
        for (boolean more = true; more; start = more ? prefix.end() : start) {
            more = prefix.find();
            Span argument =
                    all.part(start, more ? prefix.start() : text.length()).stripped();
            if (!argument.isEmpty()) {
                argument.split(',').forEach(option -> parser.add(option, true));
            }
        }
        if (parser.has("suspendcount") && parser.has("resumecount")) {
            throw new Problem("the trace options have both suspendcount and resumecount", "give one of them");
        }
        return List.copyOf(parser.options);
    }

    /** The name of the file with a process's buffers, in its temporary folder, unless an output has them. */
    public static String buffersOf(long pid) {
        return "tidemark-" + pid + ".trc";
    }

    /** The names of all options, for the help. */
    public static List<String> names() {
        return Stream.of(DESTINATIONS.keySet(), BARE, VALUED, List.of("properties"))
                .flatMap(Collection::stream)
                .sorted()
                .toList();
    }

    private boolean has(String name) {
        return options.stream().anyMatch(option -> option.name().equals(name));
    }

    private void add(Span option, boolean mayInclude) {
        int equals = option.text().indexOf('=');
        Span name = (equals < 0 ? option : option.part(0, equals)).stripped();
        Span value = option.from(equals < 0 ? option.text().length() : equals + 1)
                .stripped()
                .unwrapped();
        if (option.isEmpty()) {
            throw option.wrong("an option is empty", "take out the comma");
        } else if (!names().contains(name.lower())) {
            throw equals < 0 && !options.isEmpty() && name.text().matches(".*[{./*!].*|\\d.*|all")
                    ? name.wrong(
                            "'" + name.text() + "' is not an option",
                            "a value with commas needs braces, as in print={mt,gc}")
                    : name.unknown("an option", names());
        } else if (BARE.contains(name.lower())
                ? equals >= 0
                : value.isEmpty() && (equals >= 0 || VALUED.contains(name.lower()))) {
            throw name.wrong(
                    name.lower() + (BARE.contains(name.lower()) ? " takes no value" : " needs a value"),
                    "see 'tidemark trace --help'");
        } else if (!name.lower().equals("properties")) {
            // Braces keep it one option wherever it is put.
            boolean loose = !mayInclude && value.split(',').size() > 1;
            options.add(new TraceOption(
                    name.lower(), loose ? name.text() + "={" + value.text() + "}" : option.text(), value(name, value)));
        } else if (mayInclude) {
            include(value.isEmpty() ? "IBMTRACE.properties" : value.text());
        } else {
            throw name.wrong("a properties file names another", "put that one's lines in its place");
        }
    }

    private void include(String file) {
        List<String> lines = files.apply(file).replace("\uFEFF", "").lines().toList();
        for (int i = 0; i < lines.size(); i++) {
            Span line = new Span(lines.get(i), 0, "line " + (i + 1) + " of " + file).stripped();
            if (!line.isEmpty() && !line.text().startsWith("//") && !line.text().startsWith("#")) {
                Matcher prefix = PREFIX.matcher(line.text());
                add(line.from(prefix.lookingAt() ? prefix.end() : 0), false);
            }
        }
    }

    private static TraceOption.Value value(Span name, Span value) {
        Integer bits = DESTINATIONS.get(name.lower());
        if (bits != null) {
            Span all = new Span(
                    name.lower().equals("exception") ? "all{exception}" : Selection.ALL, name.offset(), name.source());
            return new TraceOption.Routing(
                    bits, name.lower().equals("none"), Selection.parse(value.isEmpty() ? all : value));
        }
        return switch (name.lower()) {
            case "methods" ->
                new TraceOption.Methods(
                        value.split(',').stream().map(MethodSpec::parse).toList());
            case "trigger" ->
                new TraceOption.Triggers(
                        value.split(',').stream().map(Trigger::parse).toList());
            case "buffers" -> buffers(value);
            case "output" -> output(value, 3);
            case "exception.output" -> output(value, 2);
            case "maxstringlength" -> new TraceOption.Amount(value.number(0, 128, name.lower()));
            case "stackdepth" -> new TraceOption.Amount(value.number(1, 99_999, name.lower()));
            case "suspendcount", "resumecount" -> new TraceOption.Amount(value.number(-99_999, 99_999, name.lower()));
            case "sleeptime", "for" -> new TraceOption.Amount(value.time(name.lower()));
            case "largeallocation" -> new TraceOption.Amount(value.size(KIB, 1024 * GIB, name.lower()));
            case "threshold" -> new TraceOption.Amount(value.size(MIB, 1024 * GIB, name.lower()));
            case "dumpdir" -> new TraceOption.Text(value.text());
            default -> new TraceOption.Bare();
        };
    }

    /** The mode is accepted and ignored, since nothing is lost in either. */
    private static TraceOption.Value buffers(Span value) {
        TraceOption.Value size = new TraceOption.Bare();
        for (Span field : value.split(',')) {
            Span bytes = field.part(
                    0, field.text().replaceFirst("(?i)(no)?dynamic$", "").length());
            if (!bytes.isEmpty() || field.isEmpty()) {
                size = new TraceOption.Amount(bytes.size(1000, 256 * MIB, "the buffers' size"));
            }
        }
        return size;
    }

    private static TraceOption.Value output(Span value, int mostFields) {
        List<Span> fields = value.split(',');
        Span file = fields.get(0);
        Matcher token = Pattern.compile("%(?![pdt])").matcher(file.text());
        if (file.isEmpty() || fields.size() > mostFields || file.text().contains("\0")) {
            throw value.wrong(
                    "'" + value.text() + "' is no output",
                    "write {FILE,SIZE" + (mostFields == 3 ? ",GENERATIONS}" : "}"));
        } else if (token.find()) {
            throw file.from(token.start())
                    .wrong("a '%' stands for nothing", "use %p for the pid, %d for the date or %t for the time");
        } else if (fields.size() == 3
                && !file.text().substring(file.text().lastIndexOf('/') + 1).contains("#")) {
            throw file.wrong("generations need a '#' in the file's name", "write one such as trace#.trc");
        }
        return new TraceOption.OutputFile(
                file.text(),
                fields.size() < 2 ? 0 : fields.get(1).size(KIB, 9999 * MIB, "the file's size"),
                fields.size() < 3 ? 1 : (int) fields.get(2).number(2, 36, "the number of generations"));
    }
}
