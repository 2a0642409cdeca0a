package dev.tidemark.cli.command;

import dev.tidemark.Switch;
import dev.tidemark.VmFlag;
import dev.tidemark.VmThread;
import dev.tidemark.cli.common.Ids;
import dev.tidemark.cli.result.InfoOutput;
import dev.tidemark.cli.result.PoolsOutput;
import dev.tidemark.cli.result.Result;
import dev.tidemark.cli.result.SettingsOutput;
import dev.tidemark.cli.result.ThreadsOutput;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.management.Management;
import dev.tidemark.internal.management.Resets;
import dev.tidemark.internal.management.Settings;
import dev.tidemark.internal.management.VmFacts;
import dev.tidemark.internal.process.Connection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The topics of {@code vm} that only read. */
final class VmTopics {
    private VmTopics() {}

    @Command(
            name = "info",
            description = "Version, arguments, counters, and what the JVM supports.",
            customSynopsis = "tidemark vm PID info",
            sortOptions = false)
    static final class Info extends VmCommand.VmTopic {
        @Override
        Result answer(Connection connection) {
            VmFacts facts = new VmFacts(connection);
            return InfoOutput.of(facts.info(), facts.support());
        }
    }

    @Command(
            name = "pools",
            description = "Memory pools, their managers, and NIO's buffers. JMX.",
            customSynopsis = "tidemark vm PID pools",
            sortOptions = false)
    static final class PoolsTopic extends VmCommand.VmTopic {
        @Override
        Result answer(Connection connection) {
            return PoolsOutput.pools(new Management(connection, Resets.NONE).pools());
        }
    }

    @Command(
            name = "gc",
            description = "Each collector's count, time and last collection. JMX.",
            customSynopsis = "tidemark vm PID gc",
            sortOptions = false)
    static final class Gc extends VmCommand.VmTopic {
        @Override
        Result answer(Connection connection) {
            return PoolsOutput.collectors(VmCommand.management(connection).collectors());
        }
    }

    @Command(
            name = "threads",
            description = "State, stack, locks, contention, CPU and allocation of each thread. JMX.",
            customSynopsis = "tidemark vm PID threads [NAME] [--depth N] [--all-locks]",
            sortOptions = false)
    static final class Threads extends VmCommand.VmTopic {
        private static final int MAX_DEPTH = 10_000;

        @Parameters(paramLabel = "NAME", arity = "0..1", description = "Only threads with this in their name.")
        String part = "";

        @Option(names = "--depth", paramLabel = "N", description = "Frames of each stack (default: 32).")
        int depth = 32;

        @Option(
                names = "--all-locks",
                description = "Also find the synchronizers that nobody waits for. Pauses the JVM to walk its heap.")
        boolean allLocks;

        @Override
        void check() {
            if (depth < 0 || depth > MAX_DEPTH) {
                throw usage("--depth has to be from 0 to " + Sizes.count(MAX_DEPTH));
            }
        }

        @Override
        Result answer(Connection connection) {
            List<VmThread> threads = VmCommand.management(connection).threads(depth + 1, allLocks).stream()
                    .filter(thread -> has(thread.name(), part))
                    .toList();
            if (threads.isEmpty()) {
                throw new Problem("no thread has '" + part + "' in its name", "leave the name out to list them all");
            }
            return ThreadsOutput.threads(threads, depth);
        }
    }

    @Command(
            name = "deadlocks",
            description = "Cycles of threads that wait for each other. JMX.",
            customSynopsis = "tidemark vm PID deadlocks",
            sortOptions = false)
    static final class Deadlocks extends VmCommand.VmTopic {
        @Override
        Result answer(Connection connection) {
            return ThreadsOutput.deadlocks(VmCommand.management(connection).deadlocks());
        }
    }

    @Command(
            name = "flags",
            description = "Flags, with their type, origin and whether they can be set.",
            customSynopsis = "tidemark vm PID flags [NAME] [--changed] [--writable] [--switches]",
            sortOptions = false)
    static final class FlagsTopic extends VmCommand.VmTopic {
        @Parameters(paramLabel = "NAME", arity = "0..1", description = "Only flags with this in their name.")
        String part = "";

        @Option(names = "--changed", description = "Only those that are not at their default.")
        boolean changed;

        @Option(names = "--writable", description = "Only those that can be set.")
        boolean writable;

        @Option(names = "--switches", description = "Start JMX if need be, to list the five boolean attributes too.")
        boolean startAgent;

        @Override
        Result answer(Connection connection) {
            Settings settings = new Settings(connection);
            Map<Switch, Boolean> switches =
                    new TreeMap<>(changed && !startAgent ? Map.of() : settings.switches(startAgent));
            switches.keySet().removeIf(which -> !has(Ids.of(which), part));
            List<VmFlag> named = settings.flags().stream()
                    .filter(flag -> has(flag.name(), part))
                    .toList();
            if (named.isEmpty() && switches.isEmpty()) {
                throw new Problem(
                        "no flag of this JVM has '" + part + "' in its name",
                        "diagnostic and experimental ones are listed only if it has them unlocked");
            }
            return SettingsOutput.flags(
                    named.stream()
                            .filter(flag -> (!changed || flag.origin() != VmFlag.Origin.DEFAULT)
                                    && (!writable || flag.writable()))
                            .toList(),
                    switches);
        }
    }

    @Command(
            name = "properties",
            description = "System properties.",
            customSynopsis = "tidemark vm PID properties",
            sortOptions = false)
    static final class SystemProperties extends VmCommand.VmTopic {
        @Override
        Result answer(Connection connection) {
            return SettingsOutput.properties(new VmFacts(connection).properties());
        }
    }

    private static boolean has(String name, String part) {
        return name.toLowerCase(Locale.ROOT).contains(part.toLowerCase(Locale.ROOT));
    }
}
