package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.result.TraceStatusOutput;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.JavaAgentCopy;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.tracing.TraceStatus;
import dev.tidemark.internal.tracing.remote.TraceRemote;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark trace PID}. */
@Command(
        name = "trace",
        description = {
            "Switch tracepoints and method tracing on in a running JVM, in the syntax of OpenJ9's -Xtrace. It needs JDK 17 or later.",
            "Options add to those in force, and 'off' undoes them all. With none, it shows what is in force."
        },
        sortOptions = false,
        customSynopsis = {"tidemark trace PID [OPTIONS...]", "       tidemark trace list | format FILE..."},
        footerHeading = "%nTrace options:%n",
        footer = {
            "  print= iprint= minimal= maximal= count= exception= external= none=",
            "      take all, mt, gc{gclogger}, all{level3}, mt.0-9, {a,b} or !a",
            "  methods={com/shop/*.add*(),!*.toString}    () adds arguments and results",
            "  trigger=method{SPEC,ENTRY,EXIT,DELAY,COUNT}, tpnid{ID,ACTION,DELAY,COUNT},",
            "      group{NAME,ACTION,...} or native{SIZE,ACTION,...}",
            "      with jstacktrace, snap, javadump, heapdump, ledger, sleep, abort,",
            "      suspend, resume, suspendthis or resumethis",
            "  output={FILE,SIZE,GENERATIONS} exception.output= buffers= properties=",
            "  stackdepth= maxstringlength= sleeptime= suspendcount= resumecount=",
            "  suspend resume what off for= dumpdir= threshold= largeallocation=",
            "",
            "Examples:",
            "  tidemark trace 1379 'iprint=mt,methods=com/shop/Cart.*(),for=30s'",
            "  tidemark trace 1379 'trigger=native{2g,javadump}'",
            "  tidemark trace 1379 off"
        })
public final class TraceCommand extends Subcommand implements Runnable {
    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "PID",
            description = "A pid, or a unique part of a main class or jar name.")
    String target = "";

    @Parameters(index = "1..*", paramLabel = "OPTIONS", description = "With or without -Xtrace: before them.")
    List<String> options = new ArrayList<>();

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--all", description = "List every class and method that is skipped.")
    boolean all;

    public static CommandLine withSubcommands() {
        return new CommandLine(new TraceCommand())
                .setUnmatchedOptionsArePositionalParams(true)
                .addSubcommand(new TraceListCommand())
                .addSubcommand(new TraceFormatCommand());
    }

    static TraceStatus ask(Proc process, String options) {
        return TraceRemote.ask(process, Environment.agent(), options);
    }

    @Override
    public void run() {
        if (target.isEmpty() || target.startsWith("-") || target.contains("=")) {
            throw usage("give a PID first, or list or format");
        }
        String request = options.isEmpty() ? "" : TraceOptions.forAgent(spec, options);
        Proc process = Jvms.resolve(target);
        if (JavaAgentCopy.slowsVirtualThreads(process)) {
            note(
                    "This JVM runs virtual threads. Once it has had a Java agent, they take up to twice the CPU to start and to yield, until it is restarted.");
        }
        TraceStatus status = ask(process, request);
        print(
                json
                        ? TraceStatusOutput.json(process.pid(), status)
                        : TraceStatusOutput.text(process.pid(), status, Style.detect(), all));
        status.notes().forEach(this::note);
    }
}
