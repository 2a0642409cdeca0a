package dev.tidemark.internal.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** One process's folder in {@code /proc}. Small files that cannot be read come back empty, since it may exit at any time. */
public final class Proc {
    /** {@code USER_HZ}, the unit of CPU times in {@code stat}, is the same on every supported architecture. */
    public static final int TICKS_PER_SECOND = 100;

    private static final long PF_KTHREAD = 0x200000;
    private static final int MAX_FILE = 4 << 20;
    private static final int MAX_DESCRIPTORS = 2_000;

    private final int pid;
    private final Path folder;
    private final long started;

    private Proc(int pid, Path folder, long started) {
        this.pid = pid;
        this.folder = folder;
        this.started = started;
    }

    /** The live process with this pid. A thread's id, as {@code top -H} shows it, gives its process. */
    public static Optional<Proc> find(long id) {
        return listed(Fields.parse(text(Path.of("/proc/" + id + "/status"))).number("Tgid", -1));
    }

    /** The live process with a pid that {@code /proc} lists, which is never a thread's id. */
    public static Optional<Proc> listed(long pid) {
        Path folder = Path.of("/proc/" + pid);
        return Stat.parse(text(folder.resolve("stat")))
                .filter(Stat::running)
                .map(stat -> new Proc((int) pid, folder, stat.started()));
    }

    public static Proc self() {
        return find(ProcessHandle.current().pid()).orElseThrow();
    }

    /** The numbered entries of a folder in {@code /proc}. */
    public static List<Integer> ids(Path folder) {
        List<Integer> ids = new ArrayList<>();
        String[] names = folder.toFile().list();
        for (String name : names == null ? new String[0] : names) {
            if (Character.isDigit(name.charAt(0))) {
                ids.add(Integer.valueOf(name));
            }
        }
        return ids;
    }

    /** The text of one of the kernel's small files, or nothing. */
    public static String text(Path file) {
        try (InputStream in = new FileInputStream(file.toFile())) {
            return new String(in.readNBytes(MAX_FILE), UTF_8);
        } catch (IOException goneOrForbidden) {
            return "";
        }
    }

    public int pid() {
        return pid;
    }

    public long started() {
        return started;
    }

    public Path path(String name) {
        return folder.resolve(name);
    }

    /** Where we reach a file that the process knows by an absolute path, whatever its mount namespace. The path must have no links, which {@link Folder} sees to. */
    public Path inRoot(String absolutePath) {
        return Path.of(folder + "/root" + absolutePath);
    }

    /** Where its {@code /tmp} really is. The kernel would follow an absolute link from our root, not from its own. */
    public String tmp() {
        try {
            return Folder.resolve(this, "/tmp").toString();
        } catch (IOException loop) {
            // Nothing can be made or found under this.
            return "/dev/null";
        }
    }

    public Fields status() {
        return Fields.parse(text(path("status")));
    }

    /** Its state now; empty once it has ended, even if the pid is in use again. */
    public Optional<Stat> stat() {
        return Stat.parse(text(path("stat"))).filter(stat -> stat.started() == started && stat.running());
    }

    /** The kernel's name for its program, or nothing once it has ended. */
    public String command() {
        return stat().map(Stat::command).orElse("");
    }

    public boolean alive() {
        return stat().isPresent();
    }

    public boolean isSelf() {
        return pid == ProcessHandle.current().pid();
    }

    /** Java can send only SIGTERM and SIGKILL, and every shell can send any. Returns whether it was sent. */
    public boolean signal(String name) {
        try {
            return new ProcessBuilder("/bin/sh", "-c", "kill -s " + name + " " + pid)
                            .redirectError(ProcessBuilder.Redirect.DISCARD)
                            .start()
                            .onExit()
                            .join()
                            .exitValue()
                    == 0;
        } catch (IOException noShell) {
            return false;
        }
    }

    public Problem ended() {
        return new Problem(
                Problem.Reason.ENDED, "pid " + pid + " has ended", "'tidemark ps' lists the JVMs that are running");
    }

    /** Fails if the process has ended or is stopped. Call it before a request that the process would have to answer. */
    public void requireRunning() {
        if (stat().orElseThrow(this::ended).stopped()) {
            throw new Problem(
                    Problem.Reason.NO_ANSWER,
                    "pid " + pid + " is stopped, and cannot answer",
                    "kill -CONT " + pid + " resumes it");
        }
    }

    /** Says why a request got no answer. A dying process closes its sockets a moment before it is seen to be dead. */
    public Problem unanswered(String reason) {
        Deadline deadline = Deadline.after(Duration.ofMillis(200));
        while (status().number("VmRSS") != null && alive()) {
            if (deadline.passed() || Thread.currentThread().isInterrupted()) {
                return new Problem(
                        Problem.Reason.NO_ANSWER,
                        "cannot ask pid " + pid + ": " + reason,
                        "'memory', 'top' and 'vm info' work without that, and with --no-attach do not try");
            }
            LockSupport.parkNanos(10_000_000);
        }
        return ended();
    }

    /** Whether it is in another namespace of this type than we are, as far as we may know. */
    public boolean inOtherNamespace(String type) {
        String its = link(path("ns/" + type));
        return !its.isEmpty() && !its.equals(link(Path.of("/proc/self/ns", type)));
    }

    /** The pid as the process itself sees it. */
    public long ownPid() {
        return innermostId(status(), pid);
    }

    public static long innermostId(Fields status, long otherwise) {
        List<String> ids = status.words("NSpid");
        return ids.isEmpty() ? otherwise : Long.parseLong(ids.get(ids.size() - 1));
    }

    /** The effective user id, or -1 once the process is gone. */
    public long uid() {
        List<String> ids = status().words("Uid");
        return ids.size() < 2 ? -1 : Long.parseLong(ids.get(1));
    }

    public List<String> commandLine() {
        String line = text(path("cmdline"));
        return line.isEmpty() ? List.of() : List.of(line.split("\0"));
    }

    /** The environment that it started with. */
    public Map<String, String> environment() {
        return variables(text(path("environ")));
    }

    /** Parses an environment as the kernel keeps it, with a zero byte after each variable. */
    public static Map<String, String> variables(String block) {
        Map<String, String> variables = new HashMap<>();
        for (String entry : block.split("\0")) {
            int equals = entry.indexOf('=');
            if (equals > 0) {
                variables.putIfAbsent(entry.substring(0, equals), entry.substring(equals + 1));
            }
        }
        return variables;
    }

    /** Thread names, cut to 15 bytes by the kernel, by the thread id that the process itself sees. */
    public Map<Long, String> threadNames() {
        boolean otherNamespace = ownPid() != pid;
        Map<Long, String> names = new HashMap<>();
        for (int tid : ids(path("task"))) {
            String name = text(path("task/" + tid + "/comm"));
            if (!name.isEmpty()) {
                long own =
                        otherNamespace ? innermostId(Fields.parse(text(path("task/" + tid + "/status"))), -tid) : tid;
                names.put(own, name.substring(0, name.length() - 1));
            }
        }
        return names;
    }

    /** The names of those of its first open files that end so; a class path is opened early. */
    public List<String> openFiles(String ending) {
        return ids(path("fd")).stream()
                .limit(MAX_DESCRIPTORS)
                .map(descriptor -> link(path("fd/" + descriptor)))
                .filter(target -> target.endsWith(ending))
                .map(target -> target.substring(target.lastIndexOf('/') + 1))
                .distinct()
                .toList();
    }

    /** Where a symbolic link points, or nothing. */
    public static String link(Path link) {
        try {
            return Files.readSymbolicLink(link).toString();
        } catch (IOException noLink) {
            return "";
        }
    }

    /** The fields of the stat file that we use. Times are in ticks; {@code image}, where its code and stack start, changes with an exec. */
    public record Stat(
            String command,
            char state,
            boolean kernelThread,
            long user,
            long system,
            long childrensCpu,
            boolean foreground,
            int threads,
            long started,
            String image) {
        public static Optional<Stat> parse(String text) {
            // The command may hold spaces and parentheses; nothing after it does.
            int close = text.lastIndexOf(") ");
            if (close < 0) {
                return Optional.empty();
            }
            String[] fields = text.substring(close + 2).split(" ");
            try {
                return Optional.of(new Stat(
                        text.substring(text.indexOf('(') + 1, close),
                        fields[0].charAt(0),
                        (Long.parseLong(fields[6]) & PF_KTHREAD) != 0,
                        Long.parseLong(fields[11]),
                        Long.parseLong(fields[12]),
                        Long.parseLong(fields[13]) + Long.parseLong(fields[14]),
                        fields[2].equals(fields[5]),
                        Integer.parseInt(fields[17]),
                        Long.parseLong(fields[19]),
                        fields[23] + " " + fields[25]));
            } catch (IndexOutOfBoundsException | NumberFormatException notAStat) {
                return Optional.empty();
            }
        }

        public long cpu() {
            return user + system;
        }

        boolean running() {
            return state != 'Z' && state != 'X';
        }

        public boolean stopped() {
            return state == 'T' || state == 't';
        }
    }
}
