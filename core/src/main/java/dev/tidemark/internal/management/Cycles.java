package dev.tidemark.internal.management;

import dev.tidemark.Deadlock;
import dev.tidemark.VmThread;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Finds the cycles among threads that are deadlocked. */
public final class Cycles {
    private Cycles() {}

    /** A thread waits for at most one other, so each path ends in at most one cycle. Each cycle starts at its lowest id. */
    public static List<Deadlock> among(List<VmThread> threads) {
        Map<Long, VmThread> byId = new TreeMap<>();
        threads.forEach(thread -> byId.put(Objects.requireNonNull(thread.id()), thread));
        Map<Long, Integer> leadsTo = new HashMap<>();
        List<List<VmThread>> cycles = new ArrayList<>();
        List<List<VmThread>> behind = new ArrayList<>();
        for (Long first : byId.keySet()) {
            Map<Long, VmThread> path = new LinkedHashMap<>();
            Long id = first;
            while (id != null && byId.containsKey(id) && !leadsTo.containsKey(id) && !path.containsKey(id)) {
                VmThread thread = byId.get(id);
                path.put(id, thread);
                id = thread.ownerId();
            }
            List<VmThread> walked = new ArrayList<>(path.values());
            int found = leadsTo.getOrDefault(id, -1);
            if (path.containsKey(id)) {
                List<VmThread> loop = walked.subList(new ArrayList<>(path.keySet()).indexOf(id), walked.size());
                found = cycles.size();
                cycles.add(fromLowestId(loop));
                behind.add(new ArrayList<>());
                loop.clear();
            }
            if (found >= 0) {
                behind.get(found).addAll(walked);
            }
            for (Long passed : path.keySet()) {
                leadsTo.put(passed, found);
            }
        }
        return IntStream.range(0, cycles.size())
                .mapToObj(i -> new Deadlock(cycles.get(i), behind.get(i)))
                .toList();
    }

    private static List<VmThread> fromLowestId(List<VmThread> loop) {
        List<VmThread> cycle = new ArrayList<>(loop);
        VmThread lowest = Collections.min(cycle, Comparator.comparing(thread -> Objects.requireNonNull(thread.id())));
        Collections.rotate(cycle, -cycle.indexOf(lowest));
        return cycle;
    }
}
