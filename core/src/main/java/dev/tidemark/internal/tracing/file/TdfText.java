package dev.tidemark.internal.tracing.file;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.tracing.Component;
import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.PointType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** OpenJ9's tracepoint definitions: its {@code .tdf} sources, and the {@code TraceFormat.dat} that is made of them. */
public final class TdfText {
    private static final Pattern POINT = Pattern.compile("Trace([A-Za-z-]{1,30})=\\S*+");
    private static final Pattern TEMPLATE = Pattern.compile("(?i)\\b(Template|Assert)=\"");
    private static final Pattern ATTRIBUTE = Pattern.compile("(?i)(level|group)=(\\S++)|\\bobsolete\\b");
    private static final Pattern FORMAT_LINE = Pattern.compile(
            "([\\w$-]{1,256})(?:\\.(\\d{1,6}))? (\\d{1,2}) \\d{1,3} (\\d{1,2}) \\S \\S{1,500} \"(?:[* ][>< ])?(.*)\"");

    private TdfText() {}

    /** An id is a place among the component's lines, obsolete ones included. */
    public static List<Component> definitions(String file, String text) {
        List<Component> components = new ArrayList<>();
        List<Definition> points = new ArrayList<>();
        String name = null;
        boolean auxiliary = false;
        int number = 0;
        for (String raw : text.replace("\uFEFF", "").lines().toList()) {
            String line = raw.strip();
            Matcher point = POINT.matcher(line);
            number++;
            if (line.regionMatches(true, 0, "Executable=", 0, "Executable=".length())) {
                if (name != null) {
                    components.add(new Component(name, points, auxiliary));
                }
                name = line.substring("Executable=".length()).strip().split("\\s")[0];
                points.clear();
                auxiliary = false;
            } else if (line.equalsIgnoreCase("Auxiliary")) {
                auxiliary = true;
            } else if (point.lookingAt()) {
                PointType type = PointType.ofWord(point.group(1)).orElse(null);
                if (name == null || type == null) {
                    throw wrong(
                            file,
                            number,
                            name == null
                                    ? "a tracepoint comes before Executable="
                                    : "Trace" + point.group(1) + " is no type of tracepoint");
                }
                points.add(definition(name, points.size(), type, line.substring(point.end()), file, number));
            }
        }
        if (name == null) {
            throw new Problem(file + " has no Executable= line", "give a tracepoint definition file, in UTF-8");
        }
        components.add(new Component(name, points, auxiliary));
        return components;
    }

    private static Definition definition(
            String component, int id, PointType type, String rest, String file, int number) {
        Matcher quoted = TEMPLATE.matcher(rest);
        String template = "";
        String attributes = rest;
        if (quoted.find()) {
            int end = rest.lastIndexOf('"');
            if (end < quoted.end()) {
                throw wrong(file, number, "a template has no closing quote");
            }
            template = rest.substring(quoted.end(), end);
            attributes = rest.substring(0, quoted.start()) + " " + rest.substring(end + 1);
        }
        int level = 1;
        boolean obsolete = false;
        List<String> groups = new ArrayList<>();
        Matcher attribute = ATTRIBUTE.matcher(attributes.replaceFirst("//.*", ""));
        while (attribute.find()) {
            if (attribute.group(1) == null) {
                obsolete = true;
            } else if (attribute.group(1).equalsIgnoreCase("group")) {
                Stream.of(attribute.group(2).split(","))
                        .filter(group -> !group.isEmpty())
                        .forEach(groups::add);
            } else if (attribute.group(2).matches("\\d{1,2}\\D*")) {
                level = Integer.parseInt(attribute.group(2).replaceAll("\\D", ""));
            } else {
                throw wrong(file, number, "'" + attribute.group() + "' is no level");
            }
        }
        return new Definition(component, id, type, level, groups, template.replace("\\\"", "\""), obsolete);
    }

    /** Writes the text of a {@code .tdf} file, for components without gaps in their ids. */
    public static String text(List<Component> components) {
        StringBuilder text = new StringBuilder();
        for (Component component : components) {
            text.append("Executable=").append(component.name()).append('\n');
            component
                    .points()
                    .forEach(point -> text.append("Trace" + point.type().word() + "=_ Level=" + point.level()
                            + " Group=" + String.join(",", point.groups()) + ", Template=\""
                            + point.template().replaceAll("\\R", " ") + "\"\n"));
        }
        return text.toString();
    }

    /** Parses a {@code .dat} file, which has no groups and does not say which tracepoints are obsolete. */
    public static List<Component> formats(String file, String text) {
        Map<String, List<Definition>> points = new LinkedHashMap<>();
        List<PointType> types = List.of(PointType.values());
        int number = 0;
        for (String raw : text.replace("\uFEFF", "").lines().toList()) {
            Matcher line = FORMAT_LINE.matcher(raw.strip());
            number++;
            if (line.matches() && Integer.parseInt(line.group(3)) < types.size()) {
                List<Definition> own = points.computeIfAbsent(line.group(1), key -> new ArrayList<>());
                own.add(new Definition(
                        line.group(1),
                        line.group(2) == null ? own.size() : Integer.parseInt(line.group(2)),
                        types.get(Integer.parseInt(line.group(3))),
                        Integer.parseInt(line.group(4)),
                        List.of(),
                        line.group(5),
                        false));
            } else if (!raw.isBlank() && !points.isEmpty()) {
                throw wrong(file, number, "this is not 'COMPONENT.ID TYPE OVERHEAD LEVEL N SYMBOL \"TEMPLATE\"'");
            }
        }
        if (points.isEmpty()) {
            throw new Problem(
                    file + " has no tracepoints", "give J9TraceFormat.dat, from the lib folder of an OpenJ9 JDK");
        }
        return points.entrySet().stream()
                .map(each -> new Component(each.getKey(), each.getValue(), false))
                .toList();
    }

    private static Problem wrong(String file, int line, String cause) {
        return new Problem("in line " + line + " of " + file + ", " + cause, "correct it, or leave that file out");
    }
}
