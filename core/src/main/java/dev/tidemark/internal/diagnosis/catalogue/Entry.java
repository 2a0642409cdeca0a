package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.tracker.Owner;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One library or API, or one part of the runtime. */
public final class Entry {
    private final String id;
    private final @Nullable String subject;
    private final Nature nature;
    private final Signs signs;
    private final List<String> facts;
    private final List<Remedy> remedies;
    private final @Nullable Entry inLibrary;

    Entry(
            String id,
            @Nullable String subject,
            Nature nature,
            Signs signs,
            List<String> facts,
            List<Remedy> remedies,
            @Nullable Entry inLibrary) {
        this.id = id;
        this.subject = subject;
        this.nature = nature;
        this.signs = signs;
        this.facts = List.copyOf(facts);
        this.remedies = List.copyOf(remedies);
        this.inLibrary = inLibrary;
    }

    public String id() {
        return id;
    }

    /** The subject of its findings. Without one, the subject is the name of the library's file or of the threads. */
    public Optional<String> subject() {
        return Optional.ofNullable(subject);
    }

    public Nature nature() {
        return nature;
    }

    Signs signs() {
        return signs;
    }

    List<Remedy> remedies() {
        return remedies;
    }

    /** The entry for when it was not the user's code that called this API, but a library that has no entry. */
    Entry inLibrary() {
        return inLibrary == null ? this : inLibrary;
    }

    /** Sentences on how it behaves. {@code {count}} stands for the number of its blocks, and {@code {each}} for their size. */
    public List<String> facts(long count, long bytes) {
        return facts.stream()
                .map(fact -> fact.replace("{count}", Sizes.count(count))
                        .replace("{each}", Sizes.of(bytes / Math.max(1, count))))
                .toList();
    }

    /** What to do about it. It is empty where we know of nothing that works. */
    public List<String> advice(Verdict verdict, Setting setting) {
        return remedies.stream()
                .filter(remedy -> remedy.applies().test(verdict, setting))
                .map(remedy -> remedy.text().replace("{pid}", setting.pid()))
                .toList();
    }

    /** Whether the two differ at most in who calls the API. */
    public boolean isOfSameApi(Entry other) {
        return equals(other) || equals(other.inLibrary) || other.equals(inLibrary);
    }

    /** Whether each of its objects has threads, which then grow in number along with its memory. */
    public boolean startsThreads() {
        return !signs.threads().isEmpty();
    }

    /** Whether each of its objects has file descriptors that point to this. */
    public boolean opens(String descriptor) {
        return signs.descriptors().stream().anyMatch(descriptor::contains);
    }

    /** Whether it is taken through {@code Unsafe}, so that the JVM is the library that calls malloc. */
    public boolean allocatedByJvm() {
        return signs.owner().equals(Owner.JVM);
    }
}
