package dev.tidemark.internal.recording.jfr;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.evidence.CollectionLog;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Survivors;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Site;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import jdk.jfr.consumer.RecordedClass;
import jdk.jfr.consumer.RecordedObject;

/** What HotSpot's own events say of the Java heap: its collections, its old objects, and who allocates. */
final class CollectionEvents {
    private static final int MAX_COLLECTIONS = 200_000;
    private static final int MAX_OBJECTS = 20_000;
    private static final int MAX_STACKS = 5_000;
    private static final int MAX_PATH = 200;
    private static final Set<String> FULL = Set.of("G1Full", "SerialOld", "ParallelOld");
    private static final Set<String> YOUNG = Set.of("G1New", "DefNew", "ParNew", "ParallelScavenge", "ZGC Minor");

    private final History.Builder draft;
    private final NavigableMap<Long, Collected> collections = new TreeMap<>();
    private final List<OldObject> oldObjects = new ArrayList<>();
    private final Map<List<Frame>, Long> allocated = new HashMap<>();
    private long oldObjectsTime;

    /** A collection is told in several events. */
    private static final class Collected {
        long millis;
        long usedAfter = -1;
        double paused;
        String name = "";
    }

    /** @param heapThen what was in use when it was allocated */
    private record OldObject(long born, long heapThen, List<Frame> frames, List<String> path) {}

    CollectionEvents(History.Builder draft) {
        this.draft = draft;
    }

    private Collected of(EventValues event) {
        if (collections.size() > MAX_COLLECTIONS) {
            collections.pollFirstEntry();
        }
        return collections.computeIfAbsent(event.number("gcId"), id -> new Collected());
    }

    void summary(long time, EventValues event) {
        if (event.text("when").startsWith("After")) {
            Collected collected = of(event);
            collected.millis = time;
            collected.usedAfter = event.number("heapUsed");
        }
    }

    void collection(EventValues event) {
        Collected collected = of(event);
        collected.name = event.text("name");
        collected.paused = event.event().hasField("sumOfPauses")
                ? Math.max(0, event.event().getDuration("sumOfPauses").toNanos() / 1e6)
                : 0;
    }

    /** Each dump of a recording repeats the old objects, so only those of the last one count. */
    void oldObject(long time, EventValues event) {
        if (time > oldObjectsTime + 1_000) {
            oldObjects.clear();
        }
        oldObjectsTime = Math.max(oldObjectsTime, time);
        if (oldObjects.size() < MAX_OBJECTS
                && event.event().hasField("allocationTime")
                && event.raw("object") instanceof RecordedObject object) {
            oldObjects.add(new OldObject(
                    event.event().getInstant("allocationTime").toEpochMilli(),
                    event.number("lastKnownHeapUsage"),
                    event.frames(),
                    path(object)));
        }
    }

    private static String type(RecordedObject object) {
        return new EventValues(object).raw("type") instanceof RecordedClass type ? Names.ofClass(type.getName()) : "";
    }

    /**
     * The fields from a root down to the object, if they were recorded. JFR describes a class object by its name, and others by
     * their size or their thread's name, so no value is read here.
     */
    private static List<String> path(RecordedObject leaf) {
        List<String> path = new ArrayList<>();
        RecordedObject object = leaf;
        for (int i = 0;
                i < MAX_PATH
                        && new EventValues(object).raw("referrer") instanceof RecordedObject link
                        && new EventValues(link).raw("object") instanceof RecordedObject holder;
                i++) {
            String field = new EventValues(link).raw("field") instanceof RecordedObject named
                    ? new EventValues(named).text("name")
                    : "";
            String about = new EventValues(holder).text("description");
            boolean isStatic = type(holder).equals("java.lang.Class") && about.startsWith("Class Name: ");
            if (!field.isEmpty()) {
                path.add(0, (isStatic ? about.substring("Class Name: ".length()) : type(holder)) + "." + field);
            }
            if (isStatic) {
                break;
            }
            object = holder;
        }
        return path;
    }

    void allocation(EventValues event) {
        List<Frame> frames = event.frames();
        if (allocated.size() < MAX_STACKS || allocated.containsKey(frames)) {
            allocated.merge(frames, event.number("weight"), Long::sum);
        }
    }

    void finish() {
        CollectionLog log = new CollectionLog(draft.readings);
        collections.values().stream()
                .filter(each -> each.usedAfter >= 0 && !each.name.isEmpty())
                .sorted(Comparator.comparingLong(each -> each.millis))
                .forEach(each -> {
                    log.pause(each.paused);
                    log.add(
                            each.millis,
                            FULL.contains(each.name)
                                    ? CollectionLog.Reach.FULL
                                    : YOUNG.contains(each.name) ? CollectionLog.Reach.YOUNG : CollectionLog.Reach.OLD,
                            each.usedAfter);
                });
        addOldObjects();
        draft.allocations = allocated.entrySet().stream()
                .map(stack -> new Site("the Java heap", false, stack.getValue(), 0, 0, 0, 0, stack.getKey()))
                .sorted(Comparator.comparingLong(site -> -site.live()))
                .toList();
    }

    /** JFR spreads its samples over what was allocated, and gives them no weight. So each gets an equal share of what the heap gained. */
    private void addOldObjects() {
        // What was allocated after the last collection may all be garbage.
        long lastCollection = collections.values().stream()
                .mapToLong(each -> each.millis)
                .max()
                .orElse(Long.MAX_VALUE);
        oldObjects.removeIf(object -> object.born > lastCollection);
        LongSummaryStatistics heap =
                oldObjects.stream().mapToLong(OldObject::heapThen).summaryStatistics();
        if (oldObjects.isEmpty()) {
            return;
        }
        long weight = Math.max(1, (heap.getMax() - heap.getMin()) / oldObjects.size());
        Map<List<Frame>, List<OldObject>> byStack = oldObjects.stream()
                .collect(Collectors.groupingBy(OldObject::frames, LinkedHashMap::new, Collectors.toList()));
        draft.readings.withSurvivors(byStack.entrySet().stream()
                .map(stack -> new Survivors(
                        stack.getKey(),
                        stack.getValue().stream()
                                .map(object -> new Series.Reading(object.born, weight))
                                .toList(),
                        commonPath(stack.getValue())))
                .toList());
        if (byStack.keySet().equals(Set.of(List.<Frame>of()))) {
            draft.notes.add(
                    "Its old objects have no stacks, so no line can be named. Record with settings=profile, and with path-to-gc-roots=true for their holder.");
        }
    }

    /** The path that most of these objects have, as far as the field that they pile up in. */
    private static List<String> commonPath(List<OldObject> objects) {
        return objects.stream()
                .map(object -> toThePile(object.path))
                .filter(path -> !path.isEmpty())
                .collect(Collectors.groupingBy(path -> path, Collectors.counting()))
                .entrySet()
                .stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse(List.of());
    }

    /** Below the last of the JDK's collections, the path only goes through one of its members. */
    private static List<String> toThePile(List<String> path) {
        int end = IntStream.range(0, path.size())
                .filter(i -> path.get(i).startsWith("java.util."))
                .max()
                .orElse(path.size());
        return path.subList(0, path.indexOf(HolderPlace.of(path.subList(0, end))) + 1);
    }
}
