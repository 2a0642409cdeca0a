package dev.tidemark.internal.management;

import dev.tidemark.Switch;
import dev.tidemark.VmFlag;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.runtime.jmx.RuntimeBeans;
import java.math.BigInteger;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads and sets a JVM's flags and boolean attributes, and runs its diagnostic commands. */
public record Settings(Connection connection) {
    private static final Set<String> ON = Set.of("true", "on", "yes", "1", "+");
    private static final Set<String> OFF = Set.of("false", "off", "no", "0", "-");
    private static final Pattern WHOLE = Pattern.compile("(-?\\d{1,19})([kmgt]?)b?", Pattern.CASE_INSENSITIVE);

    public List<VmFlag> flags() {
        List<VmFlag> flags = connection.control().flags();
        Optional<RuntimeBeans> beans = flags.stream().anyMatch(flag -> flag.origin() == null)
                ? connection.runningBeans().map(RuntimeBeans::new)
                : Optional.empty();
        return flags.stream()
                .map(flag -> new VmFlag(
                        flag.name(),
                        flag.type(),
                        connection.permits().secrets() ? flag.value() : Secrets.text(flag.value()),
                        flag.origin() == null && beans.isPresent() ? beans.get().origin(flag.name()) : flag.origin(),
                        flag.writable()))
                .toList();
    }

    /** The flag of this name, in any case. */
    public VmFlag flag(String name) {
        List<VmFlag> flags = flags();
        String list = "'tidemark vm " + connection.process().pid() + " flags --writable' lists those that can be set";
        return flags.stream()
                .filter(flag -> flag.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new Problem("this JVM has no flag " + name + ", or has it locked", list));
    }

    public VmFlag setFlag(String name, String value) {
        VmFlag flag = flag(name);
        if (!flag.writable()) {
            throw new Problem(
                    flag.name() + " is read-only while the JVM runs",
                    "restart it with the new value, or see 'tidemark vm "
                            + connection.process().pid() + " flags --writable'");
        }
        connection.control().setFlag(flag, typed(flag, value));
        return flag(name);
    }

    /** A JVM reads a number up to the first character that is not one, so it would take {@code 2g} for 2. */
    private static String typed(VmFlag flag, String value) {
        return switch (flag.type()) {
            case "bool" -> String.valueOf(parseSwitch(flag.name(), value));
            case "ccstr", "ccstrlist" -> value;
            case "double" -> {
                if (!value.matches("-?\\d{1,18}(\\.\\d{1,18})?")) {
                    throw new Problem(flag.name() + " takes a number, not '" + value + "'", "give one such as 0.5");
                }
                yield value;
            }
            default -> whole(flag, value);
        };
    }

    private static String whole(VmFlag flag, String value) {
        Matcher number = WHOLE.matcher(value);
        if (number.matches()) {
            int power = number.group(2).isEmpty()
                    ? 0
                    : "kmgt".indexOf(number.group(2).toLowerCase(Locale.ROOT)) + 1;
            BigInteger scaled = new BigInteger(number.group(1)).shiftLeft(10 * power);
            int bits = flag.type().equals("int") ? 31 : flag.type().equals("uint") ? 32 : 63;
            if (scaled.bitLength() <= bits
                    && (scaled.signum() >= 0 || flag.type().startsWith("int"))) {
                return scaled.toString();
            }
        }
        throw new Problem(
                flag.name() + " takes a whole number that fits the type " + flag.type() + ", not '" + value + "'",
                "give one such as 40 or 512m");
    }

    public static boolean parseSwitch(String name, String value) {
        String word = value.toLowerCase(Locale.ROOT);
        if (!ON.contains(word) && !OFF.contains(word)) {
            throw new Problem(name + " is a switch, and cannot be '" + value + "'", "give true or false");
        }
        return ON.contains(word);
    }

    public boolean isOn(Switch which) {
        return new RuntimeBeans(connection.beans()).isOn(which);
    }

    /** Reads every switch. It reads none if that would start the JMX agent and {@code start} is false. */
    public Map<Switch, Boolean> switches(boolean start) {
        Map<Switch, Boolean> switches = new EnumMap<>(Switch.class);
        if (start || connection.runningBeans().isPresent()) {
            Stream.of(Switch.values()).forEach(which -> switches.put(which, isOn(which)));
        }
        return switches;
    }

    public void set(Switch which, boolean on) {
        new RuntimeBeans(connection.beans()).set(which, on);
    }

    public List<String> execute(String command) {
        List<String> lines = connection.control().execute(command);
        return connection.permits().secrets() || command.startsWith("help") ? List.copyOf(lines) : Secrets.lines(lines);
    }
}
