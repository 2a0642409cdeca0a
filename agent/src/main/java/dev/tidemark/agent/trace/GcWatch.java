package dev.tidemark.agent.trace;

import static dev.tidemark.internal.base.Sizes.KIB;

import com.sun.management.GarbageCollectionNotificationInfo;
import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.agent.trace.buffer.Callers;
import dev.tidemark.agent.trace.hit.Hits;
import dev.tidemark.agent.trace.hit.Tracepoint;
import dev.tidemark.agent.trace.hit.Tracepoints;
import dev.tidemark.internal.tracing.BuiltIn;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.ListenerNotFoundException;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
import javax.management.openmbean.CompositeData;
import org.jspecify.annotations.Nullable;

/**
 * Fires the tracepoints of the component {@code gc}. Its hits come shortly after each collection, on the JVM's thread
 * for notifications.
 */
final class GcWatch implements NotificationListener {
    private final Tracepoint collection = Tracepoints.of(BuiltIn.COLLECTION);
    private final Tracepoint full = Tracepoints.of(BuiltIn.FULL_COLLECTION);
    private final Tracepoint pool = Tracepoints.of(BuiltIn.POOL);
    private final Set<String> heapPools = ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(bean -> bean.getType() == MemoryType.HEAP)
            .map(MemoryPoolMXBean::getName)
            .collect(Collectors.toSet());

    static boolean isWanted() {
        return Stream.of(BuiltIn.COLLECTION, BuiltIn.FULL_COLLECTION, BuiltIn.POOL)
                .map(Tracepoints::of)
                .anyMatch(Tracepoint::isOn);
    }

    private static List<NotificationEmitter> collectors() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .filter(NotificationEmitter.class::isInstance)
                .map(NotificationEmitter.class::cast)
                .toList();
    }

    GcWatch start() {
        collectors().forEach(collector -> collector.addNotificationListener(this, null, null));
        return this;
    }

    void stop() {
        for (NotificationEmitter collector : collectors()) {
            try {
                collector.removeNotificationListener(this);
            } catch (ListenerNotFoundException gone) {
                // That is what was wanted.
            }
        }
    }

    @Override
    public void handleNotification(Notification notification, @Nullable Object unused) {
        // The thread stays busy: tracing the JDK's making of each notification would allocate, and so cause the next.
        Caller caller = Callers.current();
        caller.busy = true;
        try {
            if (notification.getUserData() instanceof CompositeData data) {
                log(GarbageCollectionNotificationInfo.from(data), caller);
            }
        } catch (RuntimeException | LinkageError | VirtualMachineError failure) {
            Hits.failed(failure);
        }
    }

    private void log(GarbageCollectionNotificationInfo info, Caller caller) {
        Map<String, MemoryUsage> before = info.getGcInfo().getMemoryUsageBeforeGc();
        Map<String, MemoryUsage> after = info.getGcInfo().getMemoryUsageAfterGc();
        // ZGC and Shenandoah also tell of each pause of a cycle, with no figures.
        if (heap(after, MemoryUsage::getCommitted) == 0) {
            return;
        }
        (info.getGcAction().contains("major") || info.getGcName().contains("Major") ? full : collection)
                .hit(
                        caller,
                        info.getGcName(),
                        info.getGcCause(),
                        info.getGcInfo().getDuration(),
                        heap(before, MemoryUsage::getUsed),
                        heap(after, MemoryUsage::getUsed),
                        heap(after, MemoryUsage::getCommitted));
        before.forEach((name, was) -> {
            MemoryUsage now = after.getOrDefault(name, was);
            if (now.getUsed() != was.getUsed()) {
                pool.hit(caller, name, was.getUsed() / KIB, now.getUsed() / KIB);
            }
        });
    }

    private long heap(Map<String, MemoryUsage> pools, ToLongFunction<MemoryUsage> figure) {
        return pools.entrySet().stream()
                        .filter(each -> heapPools.contains(each.getKey()))
                        .map(Map.Entry::getValue)
                        .mapToLong(figure)
                        .sum()
                / KIB;
    }
}
