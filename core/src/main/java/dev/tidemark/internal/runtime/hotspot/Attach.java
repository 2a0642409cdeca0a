package dev.tidemark.internal.runtime.hotspot;

import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.linux.Capability;
import dev.tidemark.internal.linux.ExitDelay;
import dev.tidemark.internal.linux.Folder;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.linux.StopGuard;
import dev.tidemark.internal.runtime.KernelName;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A client of HotSpot's attach listener, which needs none of the JDK's tools.
 *
 * <p>The listener is a socket in the JVM's {@code /tmp}. If it is not running, a trigger file and a SIGQUIT start it. That
 * signal ends a process that does not handle it, and makes a JVM that cannot attach print all its threads, so it is sent
 * only after every check in {@link #obstacle} has passed.
 */
final class Attach {
    /** How long a command that does not pause the JVM may take, and how long the listener may take to start. */
    static final Duration PATIENCE = Duration.ofSeconds(3);

    private static final long SIGQUIT_BIT = 1 << 2;
    private static final long MAX_REPLY = 256 * MIB;
    private static final int MAX_LINE = 256 << 10;
    private static final int MAX_BYTES_KEPT = 64 << 20;
    private static final int MAX_LINES_KEPT = 500_000;

    /** The updates of JDK 11 that replace a deleted socket, as 17 and later do. 11.0.9 does not. */
    private static final Pattern MENDED_11 = Pattern.compile("11\\.0\\.(1[5-9]|[2-9]\\d)\\b.*");

    /** The commands whose answer can be longer than a socket's buffer. */
    private static final Pattern LONG_ANSWER = Pattern.compile(
            "Thread\\.print|GC\\.class_histogram|VM\\.classloader_stats|VM\\.info|VM\\.native_memory detail");

    private final Proc process;
    private final Path tmp;
    private final Path socket;

    private final Supplier<Collection<String>> threads;
    private final int majorVersion;
    private final boolean replacesSocket;
    private @Nullable Boolean streams;

    /** The major version is 0 if unknown. */
    Attach(Proc process, Supplier<Collection<String>> threads, int majorVersion, @Nullable String version) {
        this.process = process;
        this.threads = threads;
        this.majorVersion = majorVersion;
        this.replacesSocket = majorVersion >= 17
                || (version != null && MENDED_11.matcher(version).matches());
        this.tmp = process.inRoot(process.tmp());
        this.socket = tmp.resolve(".java_pid" + process.ownPid());
    }

    /** Why attaching cannot work, and what would make it, as far as can be told without trying. */
    Optional<String> obstacle() {
        if (process.isSelf()) {
            return Optional.empty();
        }
        if (process.stat().filter(stat -> !stat.stopped()).isEmpty()) {
            return Optional.of("the process is stopped (kill -CONT " + process.pid() + " resumes it)");
        }
        long uid = Proc.self().uid();
        if (uid != 0 && uid != process.uid()) {
            return Optional.of("it belongs to another user (run as uid " + process.uid() + ")");
        }
        return socketExists() ? lacking(Capability.DAC_OVERRIDE) : obstacleToSignal();
    }

    private Optional<String> lacking(Capability... needed) {
        return Capability.lacking(process, needed)
                .map(names -> "it belongs to another user (add the capability " + names + ", or run as uid "
                        + process.uid() + ")");
    }

    private Optional<String> obstacleToSignal() {
        Collection<String> threadNames = threads.get();
        List<String> caught = process.status().words("SigCgt");
        boolean handlesQuit = !caught.isEmpty() && (Long.parseUnsignedLong(caught.get(0), 16) & SIGQUIT_BIT) != 0;
        // Early builds of JDK 8 do not name their threads.
        boolean dispatching = threadNames.stream().map(KernelName::of).anyMatch(name -> name.fits("Signal Dispatcher"))
                || (majorVersion == 8 && !threadNames.contains("VM Thread"));
        if (!handlesQuit || !dispatching) {
            return Optional.of(
                    "the JVM does not answer signals: it is still starting (try again shortly) or runs with -Xrs");
        }
        if (threadNames.contains("Attach Listener") && !replacesSocket) {
            return Optional.of("its attach socket was deleted from /tmp (only a restart brings it back)");
        }
        return Files.isWritable(tmp)
                ? lacking(Capability.DAC_OVERRIDE, Capability.CHOWN, Capability.KILL)
                : Optional.of("its /tmp is missing or read-only (mount a writable volume there)");
    }

    /** Only a socket that the target's user owns can be its listener. */
    private boolean socketExists() {
        try {
            Map<String, Object> file = Files.readAttributes(socket, "unix:uid,isOther", LinkOption.NOFOLLOW_LINKS);
            return Objects.equals(file.get("isOther"), true) && Objects.equals(file.get("uid"), (int) process.uid());
        } catch (IOException absent) {
            return false;
        }
    }

    /** A request that is ready to be sent. */
    interface Exchange<T> {
        T send() throws IOException;
    }

    /** The lines of an answer. If it is not {@code ok}, they say why. */
    record Reply(boolean ok, List<String> lines) {
        static Reply of(List<String> withStatus) {
            return new Reply(withStatus.get(0).equals("0"), withStatus.subList(1, withStatus.size()));
        }

        List<String> linesIfOk() {
            return ok ? lines : List.of();
        }
    }

    /**
     * Runs a diagnostic command, and keeps the lines that {@code keep} accepts.
     *
     * <p>Left to itself, JDK 25 writes an answer to the socket while its threads are stopped, and so stays paused for as
     * long as we are slow to read. The second version of the protocol can ask it to buffer instead.
     */
    Reply jcmd(String command, Duration patience, Predicate<String> keep) throws IOException {
        return process.isSelf() ? OwnCommands.jcmd(command, keep) : operation("jcmd", List.of(command), patience, keep);
    }

    /** Runs one of the listener's operations, with at most three arguments. */
    Reply operation(String name, List<String> arguments, Duration patience, Predicate<String> keep) throws IOException {
        if (streams == null) {
            streams =
                    Reply.of(send(version1("getversion", List.of("options")), PATIENCE, line -> true))
                            .linesIfOk()
                            .stream()
                            .anyMatch(line -> line.contains("streaming"));
        }
        String body = name + " streaming=0\0"
                + arguments.stream().map(each -> each + "\0").collect(Collectors.joining());
        String request = streams ? "2\0" + body.getBytes(UTF_8).length + "\0" + body : version1(name, arguments);
        try (StopGuard guard =
                StopGuard.start(LONG_ANSWER.matcher(String.join(" ", arguments)).lookingAt())) {
            return Reply.of(send(request, patience, keep));
        }
    }

    /**
     * Loads an agent, and returns the whole answer, status first. JDK 21 gives 0 there even if the agent did not load.
     * No safepoint is involved.
     */
    List<String> load(String library, String options, Duration patience) throws IOException {
        if (Math.max(library.getBytes(UTF_8).length, options.getBytes(UTF_8).length) >= Control.MAX_ARGUMENT) {
            throw new Problem(
                    "a JVM takes no request of " + Control.MAX_ARGUMENT + " bytes or more", "give a shorter path");
        }
        return send(
                version1("load", List.of(library, String.valueOf(library.startsWith("/")), options)),
                patience,
                line -> true);
    }

    /** A request in the first version of the protocol has the version, the operation, and always three arguments. */
    private static String version1(String operation, List<String> arguments) {
        return "1\0" + operation + "\0" + String.join("\0", arguments) + "\0".repeat(4 - Math.max(1, arguments.size()));
    }

    private List<String> send(String request, Duration patience, Predicate<String> keep) throws IOException {
        try (SocketChannel channel = connect();
                Selector selector = Selector.open()) {
            // This is far less than a socket's buffer.
            try {
                channel.write(ByteBuffer.wrap(request.getBytes(UTF_8)));
            } catch (IOException closed) {
                throw refused();
            }
            channel.register(selector, SelectionKey.OP_READ);
            List<String> lines = reply(channel, selector, patience, keep);
            if (lines.isEmpty()) {
                throw refused();
            }
            return lines;
        } catch (SocketException reset) {
            throw refused();
        }
    }

    /** JDK 8 hangs up on root too, and it may do so before or after the request is sent. */
    private IOException refused() {
        return new IOException(
                "the JVM refused the connection (run as its own user and group, uid " + process.uid() + ")");
    }

    /** The first line is the status. */
    private static List<String> reply(
            SocketChannel channel, Selector selector, Duration patience, Predicate<String> keep) throws IOException {
        Deadline deadline = Deadline.after(patience);
        List<String> lines = new ArrayList<>();
        ByteBuffer buffer = ByteBuffer.allocate(1 << 16);
        byte[] line = new byte[MAX_LINE];
        int length = 0;
        long total = 0;
        long kept = 0;
        for (int count; (count = channel.read(buffer.clear())) >= 0; total += count) {
            if (deadline.passed()) {
                throw noAnswer(patience);
            } else if (total > MAX_REPLY || kept > MAX_BYTES_KEPT || lines.size() > MAX_LINES_KEPT) {
                throw new IOException("the JVM's answer is too long to be read");
            } else if (Thread.currentThread().isInterrupted()) {
                throw Problem.interrupted();
            } else if (count == 0) {
                selector.select(deadline.millisLeft() + 1);
                selector.selectedKeys().clear();
            }
            for (int i = 0; i < count; i++) {
                if (buffer.get(i) == '\n') {
                    String text = new String(line, 0, length, UTF_8);
                    if (lines.isEmpty() || keep.test(text)) {
                        lines.add(text);
                        kept += length;
                    }
                    length = 0;
                } else if (length < MAX_LINE) {
                    line[length++] = buffer.get(i);
                }
            }
        }
        if (length > 0) {
            lines.add(new String(line, 0, length, UTF_8));
        }
        return lines;
    }

    private static IOException noAnswer(Duration patience) {
        return new IOException(
                "the JVM did not answer within " + Sizes.span(patience) + " (it may be hung or in a long collection)");
    }

    private SocketChannel connect() throws IOException {
        Optional<SocketChannel> open = tryConnect();
        return open.isPresent() ? open.get() : startListener();
    }

    /**
     * Connects without blocking, since a hung listener's queue fills up, and a socket left by an earlier JVM refuses.
     */
    private Optional<SocketChannel> tryConnect() throws IOException {
        if (!socketExists()) {
            return Optional.empty();
        }
        SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            channel.configureBlocking(false);
            if (channel.connect(UnixDomainSocketAddress.of(socket))) {
                return Optional.of(channel);
            }
        } catch (ConnectException stale) {
            channel.close();
            return Optional.empty();
        } catch (IOException full) {
            channel.close();
            throw new IOException("its attach listener takes no more connections (the JVM may be hung)", full);
        }
        channel.close();
        return Optional.empty();
    }

    private SocketChannel startListener() throws IOException {
        Optional<String> obstacle = obstacleToSignal();
        if (obstacle.isPresent()) {
            throw new IOException(obstacle.get());
        }
        try (ExitDelay delay = new ExitDelay();
                Folder folder = Folder.open(process, "/tmp")) {
            return startListener(folder, ".attach_pid" + process.ownPid());
        }
    }

    private SocketChannel startListener(Folder folder, String trigger) throws IOException {
        boolean ours = createTrigger(folder, trigger);
        try {
            // If someone else is starting the listener, a second signal would come too late and print the threads.
            Deadline others = Deadline.after(Duration.ofMillis(ours ? 0 : 500));
            Optional<SocketChannel> channel = await(others);
            if (channel.isEmpty()) {
                // Whoever made the trigger was killed, so we remove it.
                ours = true;
                sendQuit();
                channel = await(Deadline.after(PATIENCE));
            }
            return channel.orElseThrow(() -> noAnswer(PATIENCE));
        } finally {
            if (ours) {
                folder.delete(trigger);
            }
        }
    }

    private static boolean createTrigger(Folder folder, String trigger) throws IOException {
        try {
            folder.create(trigger).close();
            return true;
        } catch (FileAlreadyExistsException anotherClient) {
            return false;
        } catch (IOException unwritable) {
            throw new IOException(
                    "no file can be made in its /tmp (free some space there, or run as its user)", unwritable);
        }
    }

    private Optional<SocketChannel> await(Deadline deadline) throws IOException {
        Optional<SocketChannel> channel = tryConnect();
        while (channel.isEmpty() && !deadline.passed() && process.alive()) {
            LockSupport.parkNanos(2_000_000);
            channel = tryConnect();
        }
        return channel;
    }

    private void sendQuit() throws IOException {
        if (!process.alive()) {
            throw new IOException("the process has ended");
        }
        if (!process.signal("QUIT")) {
            throw new IOException("it cannot be signalled from here (run as its user, where there is a /bin/sh)");
        }
    }
}
