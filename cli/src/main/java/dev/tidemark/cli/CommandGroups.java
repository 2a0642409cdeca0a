package dev.tidemark.cli;

import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_COMMAND_LIST;
import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_COMMAND_LIST_HEADING;
import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_OPTION_LIST_HEADING;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;

/** The commands as the help lists them: by what the user wants, with the one to run first at the top. */
final class CommandGroups {
    private record Entry(String example, String purpose) {
        String name() {
            return example.split(" ", 2)[0];
        }
    }

    private record Group(String title, List<Entry> entries) {
        Group(String title, Entry... entries) {
            this(title, List.of(entries));
        }
    }

    private static final List<Group> ALL = List.of(
            new Group(
                    "Start here",
                    new Entry("memory PID", "Account for every resident byte, and say what is wrong."),
                    new Entry("ps", "List the JVMs here, with their pids."),
                    new Entry("demo", "Explain a sample JVM with a planted fault.")),
            new Group(
                    "It was killed",
                    new Entry("report FILE", "Explain dmesg, a pod's status, a core, a recording and more."),
                    new Entry("jvm-options", "Print the option with which the next kill leaves its cause.")),
            new Group(
                    "Memory keeps growing",
                    new Entry("leaks PID", "See what grows, and which line allocates it."),
                    new Entry("holders PID", "See which fields hold the heap and the native memory."),
                    new Entry("record PID", "Keep a timeline in a file."),
                    new Entry("run -- java ...", "Start a program, and report when it ends or is killed.")),
            new Group(
                    "What to set, and whether it helped",
                    new Entry("size PID", "See which limit and which -Xmx fit."),
                    new Entry("compare A B", "See what a change did, from the files of two runs."),
                    new Entry("replay TRACE", "Find the best allocator for a malloc trace."),
                    new Entry("nmt-cost", "Measure what Native Memory Tracking costs a program.")),
            new Group(
                    "CPU, threads and monitoring",
                    new Entry("top PID", "Watch memory, and CPU and allocation by thread."),
                    new Entry("vm PID TOPIC", "Ask the management interface, as for deadlocks."),
                    new Entry("trace PID", "Switch tracepoints on, as -Xtrace does."),
                    new Entry("serve", "Export metrics of every JVM here to Prometheus.")),
            new Group(
                    "If a command cannot see enough",
                    new Entry("doctor PID", "See what works on this JVM, and what would open the rest.")));

    private CommandGroups() {}

    static List<String> names() {
        return ALL.stream()
                .flatMap(group -> group.entries().stream())
                .map(Entry::name)
                .toList();
    }

    /** Puts the groups in the place of the plain list, above the options. */
    static void listIn(CommandLine main) {
        CommandLine.Model.UsageMessageSpec usage = main.getCommandSpec().usageMessage();
        List<String> sections = new ArrayList<>(usage.sectionKeys());
        sections.removeAll(List.of(SECTION_KEY_COMMAND_LIST_HEADING, SECTION_KEY_COMMAND_LIST));
        sections.add(sections.indexOf(SECTION_KEY_OPTION_LIST_HEADING), SECTION_KEY_COMMAND_LIST);
        usage.sectionKeys(sections).sectionMap().put(SECTION_KEY_COMMAND_LIST, help -> text());
    }

    private static String text() {
        StringBuilder text = new StringBuilder();
        for (Group group : ALL) {
            text.append('\n').append(group.title()).append(":\n");
            group.entries().forEach(entry -> text.append("  %-16s %s\n".formatted(entry.example(), entry.purpose())));
        }
        return text.append("\nOptions:\n").toString();
    }
}
