package dev.tidemark.internal.sources.imports;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.EndSigns.Sign;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import dev.tidemark.internal.tracker.Ending;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What Kubernetes or Docker says of one run of a container.
 *
 * @param ending absent if it still runs, and never ended before
 */
public record ContainerStatus(
        String name,
        @Nullable Long limit,
        @Nullable Long maxHeap,
        @Nullable Ending ending,
        EndSigns signs,
        @Nullable Instant started,
        @Nullable Instant finished,
        long restarts) {
    private static final int MAX_TEXT = 16 << 20;
    private static final int MAX_MESSAGE = 300;
    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,19}(?:\\.\\d{1,9})?(?:e\\d{1,2})?)(m|[kKMGT]i?)?");
    private static final Pattern HEAP_OPTION =
            Pattern.compile("-Xmx\\d{1,12}[kKmMgG]?\\b|-XX:MaxRAMPercentage=(\\d{1,3}(?:\\.\\d{1,9})?)");
    private static final Pattern MARK = Pattern.compile(
            "(?m)^\\s*+(?:Restart Count:|containerStatuses:|Last State:|[Rr]eason:\\s++(?:OOMKilled|Evicted)|Exit Code:)");

    public boolean hasFailed() {
        return signs.has(Sign.MARKED_OOM_KILLED) || (ending != null && !Objects.equals(ending.code(), 0));
    }

    /** Its name, with how and when it ended. */
    public String lastEnd() {
        return name
                + (signs.has(Sign.MARKED_OOM_KILLED)
                        ? " was OOM-killed"
                        : ending == null || ending.code() == null ? " ended" : " ended with status " + ending.code())
                + (finished == null ? "" : " at " + finished);
    }

    /** Whether a text is from {@code kubectl describe pod} or is a pod's YAML, or some lines of either. */
    public static boolean isIn(String text) {
        return text.length() <= MAX_TEXT
                && Stream.of("eason:", "Restart Count:", "containerStatuses:", "Exit Code:")
                        .anyMatch(text::contains)
                && MARK.matcher(text).find();
    }

    public static boolean isJson(String text) {
        return text.contains("\"containerStatuses\"") || text.contains("\"OOMKilled\"") || text.contains("\"Evicted\"");
    }

    /** Those of all pods in the outline. */
    public static List<ContainerStatus> all(Outline outline) {
        List<Outline> pods = outline.all()
                .filter(node -> node.named("status")
                                .anyMatch(status -> !status.children().isEmpty())
                        && node.named("spec").findAny().isPresent())
                .toList();
        return (pods.isEmpty() ? described(outline) : pods)
                .stream().flatMap(pod -> ofPod(pod).stream()).toList();
    }

    /** {@code kubectl describe} prints one pod after the other, each starting with its name. */
    private static List<Outline> described(Outline outline) {
        List<List<Outline>> pods = new ArrayList<>();
        for (Outline line : outline.children()) {
            if (pods.isEmpty() || line.key().equals("Name")) {
                pods.add(new ArrayList<>());
            }
            pods.get(pods.size() - 1).add(line);
        }
        return pods.stream().map(lines -> new Outline("", "", lines)).toList();
    }

    private static List<ContainerStatus> ofPod(Outline pod) {
        List<Outline> containers = pod.all()
                .filter(node -> node.named("Restart Count", "restartCount", "RestartCount", "Last State", "lastState")
                        .findAny()
                        .isPresent())
                .toList();
        return (containers.isEmpty() ? List.of(pod) : containers)
                .stream()
                        .map(container -> of(pod, container))
                        .filter(status -> !containers.isEmpty() || status.ending() != null)
                        .toList();
    }

    private static ContainerStatus of(Outline pod, Outline container) {
        String own =
                container.key().isEmpty() ? container.text("name", "Name").replaceFirst("^/", "") : container.key();
        String podName = pod.equals(container)
                ? ""
                : pod.named("metadata")
                        .map(metadata -> metadata.text("name"))
                        .findFirst()
                        .orElse(pod.text("Name"));
        Outline spec = pod.named("spec")
                .flatMap(all -> all.named("containers", "initContainers"))
                .flatMap(list -> list.children().stream())
                .filter(each -> each.text("name").equals(own))
                .findFirst()
                .orElse(container);
        Long limit = Stream.of(container, spec)
                .flatMap(Outline::all)
                .map(node -> List.of("Limits", "limits").contains(node.key())
                        ? node.text("memory")
                        : node.key().equals("HostConfig") ? node.text("Memory") : "")
                .flatMap(text -> quantity(text).stream())
                .findFirst()
                .orElse(null);
        Outline run = container
                .all()
                .filter(ContainerStatus::hasEnded)
                .max(Comparator.comparing(ContainerStatus::isOomKilled))
                .orElse(null);
        Outline evicted = Stream.concat(Stream.of(pod), pod.named("status"))
                .filter(status -> status.text("Reason", "reason").equals("Evicted"))
                .findFirst()
                .orElse(null);
        Long code = run == null ? null : Fields.count(run.text("Exit Code", "exitCode", "ExitCode"));
        Set<Sign> signs = EnumSet.of(Sign.CONTAINER_STATUS);
        if (run != null && isOomKilled(run)) {
            signs.add(Sign.MARKED_OOM_KILLED);
        } else if (evicted != null) {
            signs.add(Sign.EVICTED);
        } else if (pod.all().anyMatch(line -> (line.key() + line.value()).contains(own + " failed liveness probe"))) {
            signs.add(Sign.PROBE_FAILED);
        }
        String message = evicted == null ? "" : evicted.text("Message", "message");
        return new ContainerStatus(
                Stream.of(podName, own).filter(part -> !part.isEmpty()).collect(Collectors.joining("/")),
                limit,
                maxHeap(spec, limit),
                code != null
                        ? Ending.of(null, (int) Math.min(code, 255))
                        : run != null || evicted != null ? new Ending(Ending.How.KILLED, null) : null,
                EndSigns.of(message.substring(0, Math.min(MAX_MESSAGE, message.length())), signs.toArray(Sign[]::new)),
                run == null ? null : time(run.text("Started", "startedAt", "StartedAt")),
                run == null ? null : time(run.text("Finished", "finishedAt", "FinishedAt")),
                Objects.requireNonNullElse(
                        Fields.count(container.text("Restart Count", "restartCount", "RestartCount")), 0L));
    }

    private static boolean hasEnded(Outline state) {
        return isOomKilled(state)
                || (!state.text("Exit Code", "exitCode", "ExitCode").isEmpty()
                        && !state.text("Running").equals("true"));
    }

    private static boolean isOomKilled(Outline state) {
        return state.named("Reason", "reason").anyMatch(reason -> reason.value().equals("OOMKilled"))
                || state.text("OOMKilled").equals("true");
    }

    /** Nothing else is taken from the environment and the arguments, which may be secret. The last option counts, and the command line comes after the environment. */
    private static @Nullable Long maxHeap(Outline spec, @Nullable Long limit) {
        List<MatchResult> options = Stream.concat(
                        spec.all(),
                        spec.named("Command", "command", "Args", "args")
                                .sorted(Comparator.comparing(part -> part.key().equalsIgnoreCase("args")))
                                .flatMap(Outline::all))
                .flatMap(line ->
                        HEAP_OPTION.matcher(line.key() + " " + line.value()).results())
                .toList();
        Long given =
                Flags.parse(options.stream().map(MatchResult::group).toList()).size("MaxHeapSize");
        return given != null || limit == null
                ? given
                : options.stream()
                        .filter(option -> option.group(1) != null)
                        .map(option -> Math.round(limit * Double.parseDouble(option.group(1)) / 100))
                        .reduce((earlier, later) -> later)
                        .orElse(null);
    }

    private static Optional<Long> quantity(String text) {
        Matcher quantity = QUANTITY.matcher(text);
        if (!quantity.matches()) {
            return Optional.empty();
        }
        String unit = Objects.requireNonNullElse(quantity.group(2), "");
        int power =
                unit.isEmpty() ? 0 : unit.equals("m") ? -1 : "KMGT".indexOf(Character.toUpperCase(unit.charAt(0))) + 1;
        return Optional.of(Math.round(
                        Double.parseDouble(quantity.group(1)) * Math.pow(unit.endsWith("i") ? 1024 : 1000, power)))
                .filter(bytes -> bytes > 0 && bytes < Sizes.IMPOSSIBLE);
    }

    private static @Nullable Instant time(String text) {
        try {
            Instant time = OffsetDateTime.parse(
                            text,
                            text.contains(",")
                                    ? DateTimeFormatter.RFC_1123_DATE_TIME
                                    : DateTimeFormatter.ISO_OFFSET_DATE_TIME)
                    .toInstant();
            return time.isAfter(Instant.EPOCH) && time.getEpochSecond() < 1L << 33 ? time : null;
        } catch (DateTimeParseException noTime) {
            return null;
        }
    }
}
