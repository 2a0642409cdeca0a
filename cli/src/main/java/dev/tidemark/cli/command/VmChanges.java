package dev.tidemark.cli.command;

import dev.tidemark.Statistic;
import dev.tidemark.Switch;
import dev.tidemark.VmFlag;
import dev.tidemark.cli.common.Ids;
import dev.tidemark.cli.result.Result;
import dev.tidemark.cli.result.SettingsOutput;
import dev.tidemark.internal.management.HeapDumps;
import dev.tidemark.internal.management.Management;
import dev.tidemark.internal.management.Resets;
import dev.tidemark.internal.management.Settings;
import dev.tidemark.internal.process.Connection;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The topics of {@code vm} that act on the JVM. */
final class VmChanges {
    private VmChanges() {}

    @Command(
            name = "set",
            description = "Set a writable flag, or with JMX a boolean attribute.",
            customSynopsis = "tidemark vm PID set NAME VALUE",
            sortOptions = false,
            footer = {
                "%nThe attributes are verbose-gc, verbose-class, thread-contention-monitoring,",
                "thread-cpu-time and thread-allocated-memory. NAME=VALUE and +NAME work too."
            })
    static final class SetValue extends VmCommand.VmTopic {
        private static final Pattern SETTING =
                Pattern.compile("(?:-?XX:)?(?:([+-])([\\w-]+)|([\\w-]+)=(.*))", Pattern.DOTALL);

        @Parameters(index = "0", paramLabel = "NAME", description = "A flag or an attribute, in any case.")
        String name = "";

        @Parameters(
                index = "1",
                paramLabel = "VALUE",
                arity = "0..1",
                description = "true or false, a number such as 40 or 512m, or text.")
        @Nullable
        String value;

        @Override
        void check() {
            Matcher setting = SETTING.matcher(name);
            if (value == null && setting.matches()) {
                boolean signed = setting.group(1) != null;
                name = setting.group(signed ? 2 : 3);
                value = setting.group(signed ? 1 : 4);
            } else if (value == null) {
                throw usage("the value for " + name + " is missing");
            }
        }

        @Override
        Result answer(Connection connection) {
            Settings settings = new Settings(connection);
            String given = Objects.requireNonNull(value);
            Switch which = Converters.constant(Switch.values(), name).orElse(null);
            if (which == null) {
                VmFlag before = settings.flag(name);
                return SettingsOutput.changed(
                        before.name(),
                        before.value(),
                        settings.setFlag(name, given).value());
            }
            boolean on = Settings.parseSwitch(name, given);
            boolean before = settings.isOn(which);
            settings.set(which, on);
            return SettingsOutput.changed(Ids.of(which), String.valueOf(before), String.valueOf(settings.isOn(which)));
        }
    }

    @Command(
            name = "reset",
            description = "Start statistics afresh. JMX.",
            customSynopsis = "tidemark vm PID reset STATISTIC... | --all | --undo",
            sortOptions = false)
    static final class Reset extends VmCommand.VmTopic {
        @Parameters(
                paramLabel = "STATISTIC",
                description =
                        "peak-threads, peak-pool-usage or contention-time, in the JVM; contention-count, contention or gc, by a baseline that Tidemark keeps.")
        List<String> words = new ArrayList<>();

        private List<Statistic> statistics = List.of();

        @Option(names = "--all", description = "Reset every statistic.")
        boolean all;

        @Option(names = "--undo", description = "Drop the baselines, to see the JVM's own figures again.")
        boolean undo;

        @Override
        void check() {
            statistics = words.stream()
                    .flatMap(word -> Converters.constant(Statistic.values(), word).stream())
                    .toList();
            if (statistics.size() < words.size()
                    || Stream.of(!words.isEmpty(), all, undo)
                                    .filter(given -> given)
                                    .count()
                            != 1) {
                throw usage("give --all, --undo, or some of "
                        + Stream.of(Statistic.values()).map(Ids::of).collect(Collectors.joining(", ")));
            }
        }

        @Override
        Result answer(Connection connection) {
            ResetsFile file = Environment.resets(connection.process());
            if (undo) {
                file.delete();
                return SettingsOutput.reset(List.of());
            }
            List<Statistic> chosen = all ? List.of(Statistic.values()) : statistics;
            Resets before = file.read();
            Management management = new Management(connection, before);
            chosen.forEach(management::reset);
            if (!management.resets().equals(before)) {
                file.write(management.resets());
            }
            return SettingsOutput.reset(chosen);
        }
    }

    @Command(
            name = "heapdump",
            description = "Write the heap to a new file. Pauses the JVM.",
            customSynopsis = "tidemark vm PID heapdump FILE [--all]",
            sortOptions = false,
            footer =
                    "%nThe JVM writes the file, as its own user and in its own file system. No file is ever replaced, even with --force.")
    static final class HeapDump extends VmCommand.VmTopic {
        @Parameters(paramLabel = "FILE", description = "Such as /data/app.hprof.")
        Path file = Path.of("");

        @Option(names = "--all", description = "Keep unreachable objects, and run no collection first.")
        boolean all;

        @Option(names = "--live", description = "Only what a full collection leaves, which is the default.")
        boolean live;

        @Override
        void check() {
            if (all && live) {
                throw usage("--all cannot go with --live");
            }
        }

        @Override
        Result answer(Connection connection) {
            Path written = HeapDumps.write(connection, file, !all);
            return SettingsOutput.dumped(written, written.toFile().length(), !all);
        }
    }

    @Command(
            name = "command",
            description = "Run a diagnostic command, as jcmd would.",
            customSynopsis = "tidemark vm PID command [--] [WORD...]",
            sortOptions = false)
    static final class Diagnostic extends VmCommand.VmTopic {
        @Parameters(paramLabel = "WORD", description = "The command and its arguments (default: help).")
        List<String> words = new ArrayList<>();

        @Override
        Result answer(Connection connection) {
            return SettingsOutput.lines(
                    new Settings(connection).execute(words.isEmpty() ? "help" : String.join(" ", words)));
        }
    }
}
