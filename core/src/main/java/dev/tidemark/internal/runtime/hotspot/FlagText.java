package dev.tidemark.internal.runtime.hotspot;

import dev.tidemark.VmFlag;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads {@code VM.flags -all}.
 *
 * <pre>
 * JDK 8:  uintx MaxHeapSize := 6318718976 {product}
 * later: size_t MaxHeapSize  = 6318718976 {product} {command line, ergonomic}
 * </pre>
 */
final class FlagText {
    private static final Pattern START = Pattern.compile(" *+(?:(\\w++) ++(?=\\w))?(\\w++) *+([:+]?)= (.*)");
    private static final Pattern END = Pattern.compile(
            "\\{((?:\\w{1,15} ){0,3}(?:product|manageable|diagnostic|experimental|develop|notproduct|rw|lp64_product|commercial)(?: \\w{1,15}){0,2})}(?: {1,30}\\{([\\w ,]{1,40})})? *+$");

    private FlagText() {}

    /** A list has a line for each of its items, of which only the first has the type and only the last the braces. */
    static List<VmFlag> parse(List<String> lines, Map<String, VmFlag.Origin> origins) {
        Map<String, VmFlag> flags = new TreeMap<>();
        StringBuilder value = new StringBuilder();
        String type = "";
        boolean changed = false;
        for (String line : lines) {
            Matcher start = START.matcher(line);
            if (!start.matches()) {
                continue;
            }
            if (start.group(1) == null) {
                value.append('\n');
            } else {
                value.setLength(0);
                type = start.group(1);
                changed = start.group(3).equals(":");
            }
            Matcher end = END.matcher(start.group(4));
            boolean last = end.find();
            value.append(start.group(4)
                    .substring(0, last ? end.start() : start.group(4).length())
                    .strip());
            if (last) {
                String name = start.group(2);
                VmFlag.Origin origin = end.group(2) != null
                        ? origin(end.group(2))
                        : changed ? origins.get(name) : VmFlag.Origin.DEFAULT;
                boolean writable =
                        end.group(1).contains("manageable") || end.group(1).contains("rw");
                flags.put(name, new VmFlag(name, type, value.toString(), origin, writable));
            }
        }
        return List.copyOf(flags.values());
    }

    private static VmFlag.Origin origin(String text) {
        return switch (text) {
            case "default" -> VmFlag.Origin.DEFAULT;
            case "command line" -> VmFlag.Origin.COMMAND_LINE;
            case "environment" -> VmFlag.Origin.ENVIRONMENT;
            case "config file" -> VmFlag.Origin.CONFIG_FILE;
            case "management" -> VmFlag.Origin.MANAGEMENT;
            case "ergonomic", "command line, ergonomic" -> VmFlag.Origin.ERGONOMIC;
            case "attach" -> VmFlag.Origin.ATTACH;
            default -> VmFlag.Origin.OTHER;
        };
    }
}
