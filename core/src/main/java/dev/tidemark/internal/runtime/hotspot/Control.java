package dev.tidemark.internal.runtime.hotspot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.VmFlag;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import dev.tidemark.internal.runtime.hotspot.structs.JavaThreads;
import dev.tidemark.internal.runtime.hotspot.structs.ThreadDump;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.io.IOException;
import java.io.StringReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A running HotSpot JVM that is asked again and again, unlike {@link HotSpot}. A request that fails is a {@link Problem}. */
public final class Control {
    static final String RULED_OUT = "--no-attach was given";
    static final String DUMPED = "Heap dump file created";

    /** The first version of the attach protocol drops a request with a longer argument. */
    static final int MAX_ARGUMENT = 1024;

    private static final Duration PAUSE_PATIENCE = Duration.ofSeconds(10);
    private static final Duration COMMAND_PATIENCE = Duration.ofSeconds(60);

    /** The facts about a JVM that never change. The major version is 0 if unknown. */
    record FixedFacts(
            Proc process,
            @Nullable String version,
            int major,
            @Nullable String collector,
            Flags flags,
            @Nullable VmStructs structs) {}

    private final FixedFacts known;
    private final Proc process;
    private final Attach attach;
    private final @Nullable String refusal;
    private final Optional<String> countersFile;

    Control(FixedFacts known, AddressSpace space, @Nullable String refusal) {
        this.known = known;
        this.process = known.process();
        this.attach = new Attach(process, () -> process.threadNames().values(), known.major(), known.version());
        this.refusal = refusal;
        this.countersFile = PerfData.locate(process, space);
    }

    public @Nullable String version() {
        return known.version();
    }

    public int major() {
        return known.major();
    }

    public @Nullable String collector() {
        return known.collector();
    }

    public boolean readsMemory() {
        return known.structs() != null;
    }

    public Optional<String> attachClosed() {
        return Optional.ofNullable(refusal).or(attach::obstacle);
    }

    /**
     * Reads the counters from their file, or else from the JVM's memory. The JVM notices neither. The result is empty
     * if it keeps no counters, or both ways are closed.
     */
    public PerfData counters() {
        PerfData counters =
                countersFile.map(path -> PerfData.read(process, path)).orElse(PerfData.NONE);
        VmStructs structs = known.structs();
        return counters.numbers().isEmpty() && structs != null ? PerfData.read(structs) : counters;
    }

    /** The bytes left under {@code MaxMetaspaceSize}, or null if there is no such limit. */
    public @Nullable Long metaspaceRoom() {
        Long limit = known.flags().size("MaxMetaspaceSize");
        return limit == null || limit <= 0 ? null : limit - counters().mostMetaspace();
    }

    public Optional<JavaThreads> javaThreads() {
        return Optional.ofNullable(known.structs()).map(structs -> new JavaThreads(structs, known.flags()));
    }

    public Optional<List<String>> argumentsInMemory() {
        return Optional.ofNullable(known.structs()).map(VmStructs::arguments);
    }

    /** The counter is cut at 1,024 bytes. With attach closed, that part is all that there is. */
    public Optional<List<String>> argumentsFromText(PerfData counters) {
        if (counters.numbers().isEmpty() && attachClosed().isPresent()) {
            return Optional.empty();
        }
        String line = counters.string("java.rt.vmArgs");
        if ((counters.numbers().isEmpty() || line.getBytes(UTF_8).length >= MAX_ARGUMENT - 3)
                && attachClosed().isEmpty()) {
            String lead = "jvm_args: ";
            line = jcmd("VM.command_line", Attach.PATIENCE, each -> each.startsWith(lead)).linesIfOk().stream()
                    .map(each -> each.substring(lead.length()))
                    .findFirst()
                    .orElse("");
        }
        return Optional.of(JavaCommand.splitOptions(line, process.commandLine()));
    }

    public Map<String, String> properties() {
        return toMap(process.isSelf() ? System.getProperties() : properties("properties"));
    }

    private Properties properties(String operation) {
        Attach.Reply reply = ask(() -> attach.operation(operation, List.of(), Attach.PATIENCE, line -> true));
        Properties properties = new Properties();
        try {
            properties.load(new StringReader(String.join("\n", require(reply, "give its properties"))));
        } catch (IOException | IllegalArgumentException malformed) {
            throw process.unanswered("its list of properties is malformed");
        }
        return properties;
    }

    private static Map<String, String> toMap(Properties properties) {
        Map<String, String> map = new TreeMap<>();
        properties.stringPropertyNames().forEach(name -> map.put(name, properties.getProperty(name, "")));
        return map;
    }

    /** The address of its local JMX agent, if that runs. */
    public Optional<String> agentAddress() {
        PerfData counters = counters();
        if (!counters.numbers().isEmpty() || attachClosed().isPresent()) {
            return Optional.of(counters.string("sun.management.JMXConnectorServer.address"))
                    .filter(text -> !text.isEmpty());
        }
        return Optional.ofNullable(
                properties("agentProperties").getProperty("com.sun.management.jmxremote.localConnectorAddress"));
    }

    public String startAgent() {
        List<String> said = jcmd("ManagementAgent.start_local", PAUSE_PATIENCE, line -> true)
                .lines();
        return agentAddress()
                .orElseThrow(() -> new Problem(
                        "pid " + process.pid() + " could not start its JMX agent"
                                + (said.isEmpty() ? "" : ": " + said.get(0)),
                        "its runtime needs the module jdk.management.agent, and its host name has to resolve"));
    }

    /** JDK 8 gives the origin of a changed flag only through its memory. */
    public List<VmFlag> flags() {
        VmStructs structs = known.structs();
        List<String> lines = require(jcmd("VM.flags -all", Attach.PATIENCE, line -> true), "list its flags");
        return FlagText.parse(
                lines, structs != null && structs.has("Flag::flags") ? structs.originsInJdk8() : Map.of());
    }

    /** A switch has to be {@code true} or {@code false}. */
    public void setFlag(VmFlag flag, String value) {
        // JDK 8 takes a switch only as a number, and the later ones do so too.
        String sent = flag.type().equals("bool") ? (value.equals("true") ? "1" : "0") : value;
        Attach.Reply reply = process.isSelf()
                ? OwnCommands.setFlag(flag.name(), value)
                : ask(() -> attach.operation(
                        "setflag", List.of(flag.name(), fitting(sent)), Attach.PATIENCE, line -> true));
        if (!reply.ok()) {
            throw new Problem("the JVM did not set " + flag.name() + ": " + reason(reply), "give another value");
        }
    }

    /** The JVM creates the file exclusively, so it never replaces one. */
    public void dumpHeap(String file, boolean live, Duration patience) {
        Attach.Reply reply = process.isSelf()
                ? OwnCommands.dumpHeap(file, live)
                : ask(() -> attach.operation(
                        "dumpheap",
                        List.of(fitting(file), live ? "-live" : "-all"),
                        patience,
                        line -> !line.startsWith("Dumping heap")));
        if (reply.lines().stream().noneMatch(line -> line.contains(DUMPED))) {
            throw new Problem(
                    "the JVM could not write " + file + ": " + reason(reply),
                    "name a new file in a folder where its user, uid " + process.uid() + ", can write and has room");
        }
    }

    /** It pauses the JVM, for as long as it takes to walk every stack. */
    public List<ThreadDump.DumpedThread> threadDump() {
        return ThreadDump.parse(
                jcmd("Thread.print", PAUSE_PATIENCE, ThreadDump::isHeader).linesIfOk());
    }

    public boolean tracksNativeMemory() {
        return known.flags().tracksNativeMemory();
    }

    public Optional<Nmt> nmt() {
        return NmtText.ask(
                command -> jcmd(command, Attach.PATIENCE, line -> true).linesIfOk());
    }

    public List<String> execute(String command) {
        // This command is jcmd's own, and the JVM does not know it.
        if (command.strip().equals("PerfCounter.print")) {
            PerfData data = counters();
            return Stream.concat(
                            data.numbers().entrySet().stream().map(each -> each.getKey() + "=" + each.getValue()),
                            data.strings().entrySet().stream()
                                    .map(each -> each.getKey() + "=\"" + each.getValue() + "\""))
                    .sorted()
                    .flatMap(String::lines)
                    .toList();
        }
        Attach.Reply reply = jcmd(fitting(command), COMMAND_PATIENCE, line -> true);
        if (!reply.ok()) {
            throw new Problem(
                    "the JVM refused the command: " + reason(reply), "the command 'help' lists those that it has");
        }
        return reply.lines();
    }

    private static String fitting(String argument) {
        if (argument.getBytes(UTF_8).length >= MAX_ARGUMENT || argument.indexOf(0) >= 0) {
            throw new Problem(
                    "a JVM takes no path, value or command of over 1,023 bytes, or with a NUL in it",
                    "give a shorter one");
        }
        return argument;
    }

    private List<String> require(Attach.Reply reply, String what) {
        if (!reply.ok()) {
            throw process.unanswered("it could not " + what + ": " + reason(reply));
        }
        return reply.lines();
    }

    private static String reason(Attach.Reply reply) {
        String said = String.join(" ", reply.lines())
                .replace("java.lang.IllegalArgumentException: ", "")
                .strip();
        return said.isEmpty() ? "it gave no reason" : said.substring(0, Math.min(300, said.length()));
    }

    private Attach.Reply jcmd(String command, Duration patience, Predicate<String> keep) {
        return ask(() -> attach.jcmd(command, patience, keep));
    }

    private Attach.Reply ask(Attach.Exchange<Attach.Reply> request) {
        process.requireRunning();
        attachClosed().ifPresent(reason -> {
            throw reason.equals(RULED_OUT)
                    ? new Problem("this needs attaching, which was ruled out", "leave out --no-attach")
                    : process.unanswered(reason);
        });
        try {
            Attach.Reply reply = request.send();
            // An answer that was cut short by a kill looks like a whole one.
            if (process.status().number("VmRSS") == null) {
                throw process.ended();
            }
            return reply;
        } catch (IOException failure) {
            throw process.unanswered(String.valueOf(failure.getMessage()));
        }
    }
}
