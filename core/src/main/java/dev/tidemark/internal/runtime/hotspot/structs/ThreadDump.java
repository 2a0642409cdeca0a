package dev.tidemark.internal.runtime.hotspot.structs;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the headers of {@code Thread.print}, the one place where a JVM says which kernel thread a Java thread is.
 *
 * <pre>
 * "main" #1 [2751] daemon prio=5 os_prio=0 cpu=3.1ms elapsed=2.4s tid=0x00007fae28000f30 nid=2751 runnable
 * </pre>
 */
public final class ThreadDump {
    private static final Pattern TAIL = Pattern.compile("\" (?:#(\\d{1,18}) )?(?:\\[\\d+] )?(?:daemon )?(?:prio=\\d+ )?"
            + "os_prio=[^\"]{1,200} nid=(0x\\p{XDigit}{1,8}|\\d{1,10}) [^\"]*+$");

    /**
     * A thread of the JVM.
     *
     * @param tid as the JVM sees it
     * @param id null for one that is no Java thread
     * @param name null if it has a line break in it
     */
    public record DumpedThread(
            long tid, @Nullable Long id, @Nullable String name) {}

    private ThreadDump() {}

    public static boolean isHeader(String line) {
        return line.contains(" nid=");
    }

    public static List<DumpedThread> parse(List<String> lines) {
        List<DumpedThread> entries = new ArrayList<>();
        for (String line : lines) {
            Matcher tail = TAIL.matcher(line);
            if (tail.find()) {
                String tid = tail.group(2);
                entries.add(new DumpedThread(
                        tid.startsWith("0x") ? Long.parseLong(tid.substring(2), 16) : Long.parseLong(tid),
                        tail.group(1) == null ? null : Long.valueOf(tail.group(1)),
                        line.startsWith("\"") && tail.start() > 0 ? line.substring(1, tail.start()) : null));
            }
        }
        return entries;
    }
}
