package dev.tidemark.internal.sources.watch;

import dev.tidemark.internal.sources.ending.ProcessEnd;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code leaks} saw.
 *
 * @param last absent if the process ended
 * @param stacks those that held much at some time, each as it was at its largest
 * @param collections the collections that {@code --gc} ran, before the first sample and after the last
 * @param collectionRefused whether one was asked for and did not run
 * @param descriptorsBefore how many were open at first, by the pattern of what they point to
 * @param newFiles the bytes of the files that its user wrote to file systems in memory, by the pattern of their folders
 * @param ending how the process ended, if it did
 * @param notes what cut the watch short, and what it could not do
 */
public record Watch(
        Memory first,
        @Nullable Memory last,
        Tracking tracking,
        List<WatchSample> samples,
        List<Site> stacks,
        WatchedHeap heap,
        List<Collected> collections,
        boolean collectionRefused,
        Map<String, Long> descriptorsBefore,
        Map<String, Long> descriptorsAfter,
        @Nullable Long maxDescriptors,
        Map<String, Long> newFiles,
        ProcessEnd ending,
        List<String> notes) {
    public Watch {
        samples = List.copyOf(samples);
        stacks = List.copyOf(stacks);
        collections = List.copyOf(collections);
        descriptorsBefore = Map.copyOf(descriptorsBefore);
        descriptorsAfter = Map.copyOf(descriptorsAfter);
        newFiles = Map.copyOf(newFiles);
        notes = List.copyOf(notes);
    }

    /** A full collection, and the lowest point after it. */
    public record Collected(WatchSample before, WatchSample after) {}

    public WatchSample start() {
        return samples.get(0);
    }

    public WatchSample end() {
        return samples.get(samples.size() - 1);
    }

    public Duration span() {
        return Duration.ofMillis(end().millis() - start().millis());
    }

    public Memory latest() {
        return last == null ? first : last;
    }

    /** With the last look as a walk for holders has added to it, and any note that came of that. */
    public Watch with(Memory walked) {
        List<String> all = Stream.concat(notes.stream(), walked.access().notes().stream())
                .distinct()
                .toList();
        return new Watch(
                first,
                walked,
                tracking,
                samples,
                stacks,
                heap,
                collections,
                collectionRefused,
                descriptorsBefore,
                descriptorsAfter,
                maxDescriptors,
                newFiles,
                ending,
                all);
    }

    /** Of malloc's memory in use, how much the tracker did not see being allocated. */
    public @Nullable Long allocatedEarlier() {
        Long inUse = latest().malloc().inUse();
        Tracking then = latest().tracking();
        return inUse == null || then == null
                ? null
                : Math.max(0, inUse - then.total().live());
    }

    /** The collection at the end, if one was run. */
    public Optional<Collected> lastCollection() {
        return collections.stream()
                .filter(collected -> collected.after().millis() > end().millis())
                .findFirst();
    }
}
