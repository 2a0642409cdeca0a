package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.holders.Holder;
import java.util.List;
import java.util.function.Predicate;

/** The places in the JDK where objects are known to pile up, whatever those objects are, and the remedy for each. */
public final class Places {
    private record Place(Predicate<Holder> fits, String advice) {}

    /** The first that fits is taken. */
    private static final List<Place> ALL = List.of(
            new Place(
                    Places::hasUpcallStubs,
                    "Fix: make each upcall stub once and share it, or make it in an arena that you close."),
            new Place(
                    passes(Holder.CLEANING_ACTIONS),
                    "Fix: give the Cleaner an action that does not refer to the object, such as a static nested class. A lambda that uses one of its fields keeps it alive for good."),
            new Place(
                    passes(Holder.JNI_LOCALS),
                    "Fix: native code that does not return to Java has to call DeleteLocalRef for each object that it makes or gets."),
            new Place(
                    passes("java.util.logging.Logger$ConfigurationData.handlers"),
                    "Fix: call removeHandler for each addHandler, or add one handler once."),
            new Place(
                    Places::hasCleanerRecords,
                    "Check: who keeps, or keeps making, the objects that have a finalizer or a Cleaner. The JVM has one of these records for each, until that object is closed or collected."),
            new Place(
                    passes("java.io.ObjectOutputStream$HandleTable.objs"),
                    "Fix: call reset() on the ObjectOutputStream after each message. Until then, it keeps every object that was written to it."),
            new Place(
                    passes("java.util.concurrent.CompletableFuture.stack"),
                    "Fix: a CompletableFuture keeps all that depends on it until it completes. Do not call anyOf, thenRun or the like again and again on one that stays open, but reuse the first result."),
            new Place(
                    passes("com.sun.jmx.mbeanserver.Repository.domainTb"),
                    "Fix: call unregisterMBean for each MBean that is no longer needed. If a library registers them, close the object that you made with it."),
            new Place(
                    passes(Holder.FINALIZER_QUEUE),
                    "Check: the thread named Finalizer, in jcmd {pid} Thread.print. These objects are dead, and wait for it to get through a finalize() that is slow or stuck."),
            new Place(
                    passes(Holder.JNI_REFERENCES),
                    "Fix: native code has to call DeleteGlobalRef for each NewGlobalRef. If that code is a library's, close or unregister what you gave it."),
            new Place(
                    passes("java.io.DeleteOnExitHook.files"),
                    "Fix: delete each file yourself, and do not call deleteOnExit(), which keeps its name until the JVM exits."),
            new Place(
                    passes("java.lang.ApplicationShutdownHooks.hooks"),
                    "Fix: add one shutdown hook for all, or call removeShutdownHook for each that is no longer needed."),
            new Place(
                    passes("java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue"),
                    "Fix: cancel each task that is no longer needed, and call setRemoveOnCancelPolicy(true) on the executor. Without that, it keeps a cancelled task until it is due."),
            new Place(
                    passes("java.util.concurrent.ThreadPoolExecutor.workQueue"),
                    "Fix: tasks come faster than the executor runs them. Give it a bounded queue, and CallerRunsPolicy to slow down those who submit them."),
            new Place(
                    passes("java.util.TaskQueue.queue"),
                    "Fix: cancel each TimerTask that is no longer needed, and then call purge() on the Timer. Without that, it keeps a cancelled task until it is due."),
            new Place(
                    Places::isOnePerThread,
                    "To shrink it: each thread keeps one for as long as it lives, so make them smaller, or run fewer threads."),
            new Place(
                    holder -> holder.traits().contains(Holder.Trait.THREAD_LOCAL),
                    "Fix: call remove() on the ThreadLocal when the work is done. Until then, each thread keeps its value for as long as it lives."));

    /** The classes of caches and buffers that drop entries, or refuse them, at a size that is set. */
    private static final List<String> CAPPED = List.of(
            "java.util.concurrent.ArrayBlockingQueue",
            "caffeine.cache.BoundedLocalCache",
            "org.apache.lucene.index.DocumentsWriter",
            "org.apache.lucene.search.LRUQueryCache",
            "org.apache.catalina.webresources.Cache",
            "org.apache.kafka.clients.producer.internals.BufferPool",
            "org.apache.kafka.clients.producer.internals.RecordAccumulator",
            "org.apache.commons.collections4.map.LRUMap",
            "org.springframework.util.ConcurrentLruCache",
            "org.h2.mvstore.cache.CacheLongKeyLIRS",
            "com.lmax.disruptor.RingBuffer");

    /** Where servers keep their HTTP sessions, whose number is bounded by their timeout. */
    private static final List<String> SESSIONS = List.of(
            "org.apache.catalina.session.ManagerBase",
            "jetty.server.session.DefaultSessionCache",
            "jetty.session.DefaultSessionCache",
            "io.undertow.server.session.InMemorySessionManager");

    private Places() {}

    /** The JVM keeps the target of each of FFM's upcall stubs by a global reference. */
    public static boolean hasUpcallStubs(Holder holder) {
        return passes(Holder.JNI_REFERENCES).test(holder) && holder.type().startsWith("java.lang.invoke.");
    }

    /** Whether it is the JVM's records of the objects that have finalizers or cleaners, rather than those objects. */
    public static boolean hasCleanerRecords(Holder holder) {
        return holder.state() == Holder.State.REACHABLE
                && passes(Holder.CLEANERS).test(holder);
    }

    /** Whether it is a ThreadLocal whose value is itself the native object. Removing that would only make each task allocate a new one. */
    public static boolean isOnePerThread(Holder holder) {
        return holder.traits().contains(Holder.Trait.THREAD_LOCAL)
                && holder.path().size() == 2
                && holder.malloc() > holder.heap();
    }

    /** Whether a holder is known to have a cap on its entries, or to let them expire. */
    public static boolean isCapped(Holder holder) {
        return endsIn(holder, CAPPED) || hasSessions(holder) || holder.traits().contains(Holder.Trait.EVICTS);
    }

    public static boolean hasSessions(Holder holder) {
        return endsIn(holder, SESSIONS);
    }

    /** One entry can have a growing pile of its own, in a field of the user's. */
    private static boolean endsIn(Holder holder, List<String> classes) {
        List<String> path = holder.path();
        for (int i = path.size() - 1; i >= 0; i--) {
            if (Signs.has(path.get(i), classes)) {
                return true;
            } else if (HolderPlace.isField(path.get(i)) && UserCode.isOwn(path.get(i))) {
                break;
            }
        }
        return false;
    }

    /** The result is empty for any other place. */
    public static List<String> advice(Holder holder, Setting setting) {
        return ALL.stream()
                .filter(place -> place.fits.test(holder))
                .limit(1)
                .map(place -> place.advice.replace("{pid}", setting.pid()))
                .toList();
    }

    /** A path may only pass through such a place, on its way to a pile in somebody's own field. */
    private static Predicate<Holder> passes(String step) {
        return holder -> holder.path().contains(step)
                && holder.path().stream()
                        .dropWhile(each -> !each.equals(step))
                        .skip(1)
                        .allMatch(each -> each.contains(" ") || UserCode.isJdk(each));
    }
}
