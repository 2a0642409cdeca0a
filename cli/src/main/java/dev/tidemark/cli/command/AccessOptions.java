package dev.tidemark.cli.command;

import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Permits;
import java.time.Duration;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** The options that narrow what {@code top} and {@code vm} may do to a JVM. */
final class AccessOptions {
    @Option(
            names = "--no-attach",
            scope = CommandLine.ScopeType.INHERIT,
            order = 90,
            description = "Do not attach to the JVM; right for one that is hung.")
    boolean noAttach;

    @Option(
            names = "--no-read-memory",
            scope = CommandLine.ScopeType.INHERIT,
            order = 91,
            description = "Do not read the process's memory.")
    boolean noReadMemory;

    @Option(
            names = "--no-jmx",
            scope = CommandLine.ScopeType.INHERIT,
            order = 92,
            description = "Do not start or use the JVM's local JMX agent.")
    boolean noJmx;

    Permits permits(CommandSpec spec, Duration budget, boolean secrets) {
        return new Permits(
                new Options(!noReadMemory, !noAttach, budget, Environment.cgroup()),
                !noJmx,
                secrets,
                Force.given(spec));
    }
}
