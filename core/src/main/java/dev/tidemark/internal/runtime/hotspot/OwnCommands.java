package dev.tidemark.internal.runtime.hotspot;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;
import javax.management.JMException;
import javax.management.JMRuntimeException;
import javax.management.ObjectName;
import javax.management.ReflectionException;

/** Does what the attach listener would do, for the JVM that we run in, which must not attach to itself. */
final class OwnCommands {
    private OwnCommands() {}

    static Attach.Reply jcmd(String command, Predicate<String> keep) {
        String[] words = command.strip().split(" +");
        try {
            Object answer = ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            operation(words[0]),
                            new Object[] {Arrays.copyOfRange(words, 1, words.length)},
                            new String[] {String[].class.getName()});
            return new Attach.Reply(
                    true, String.valueOf(answer).lines().filter(keep).toList());
        } catch (ReflectionException unknown) {
            return new Attach.Reply(
                    false, List.of("it has no command " + words[0] + ", or none that it may run on itself"));
        } catch (JMException | JMRuntimeException refused) {
            return refusal(refused.getCause() == null ? refused : refused.getCause());
        }
    }

    /** Turns {@code VM.native_memory} into {@code vmNativeMemory}. */
    private static String operation(String command) {
        String[] parts = command.split("[._]+", -1);
        StringBuilder name = new StringBuilder(parts[0].toLowerCase(Locale.ROOT));
        for (int i = 1; i < parts.length && !parts[i].isEmpty(); i++) {
            name.append(Character.toUpperCase(parts[i].charAt(0))).append(parts[i].substring(1));
        }
        return name.toString();
    }

    static Attach.Reply setFlag(String name, String value) {
        try {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).setVMOption(name, value);
            return new Attach.Reply(true, List.of());
        } catch (IllegalArgumentException refused) {
            return refusal(refused);
        }
    }

    static Attach.Reply dumpHeap(String file, boolean live) {
        try {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(file, live);
            return new Attach.Reply(true, List.of(Control.DUMPED));
        } catch (IOException | IllegalArgumentException refused) {
            return refusal(refused);
        }
    }

    private static Attach.Reply refusal(Throwable cause) {
        return new Attach.Reply(false, List.of(Objects.requireNonNullElse(cause.getMessage(), "no such command")));
    }
}
