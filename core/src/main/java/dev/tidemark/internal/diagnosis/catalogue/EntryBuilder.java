package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.evidence.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts an entry together. {@link Signs} says what each kind of sign means. */
final class EntryBuilder {
    static final String CHECK_THE_LIBRARY =
            "Check: whether this library has a call that frees or closes what it returns, and whether it keeps a cache.";

    private final String id;
    private final Nature nature;
    private final List<String> facts = new ArrayList<>();
    private final List<Remedy> remedies = new ArrayList<>();
    private @Nullable String subject;
    private String owner = "";
    private List<String> frames = List.of();
    private List<String> methods = List.of();
    private List<String> libraries = List.of();
    private List<String> packages = List.of();
    private List<String> classes = List.of();
    private List<String> queues = List.of();
    private List<String> loaders = List.of();
    private List<String> threads = List.of();
    private List<String> descriptors = List.of();
    private List<String> files = List.of();
    private List<BlockSign> blocks = List.of();
    private Predicate<Setting> pastTheHooks = setting -> false;
    private boolean usedByLibraries;

    private EntryBuilder(String id, Nature nature) {
        this.id = id;
        this.nature = nature;
    }

    static EntryBuilder entry(String id, Nature nature) {
        return new EntryBuilder(id, nature);
    }

    EntryBuilder subject(String text) {
        subject = text;
        return this;
    }

    EntryBuilder stack(String library, String... parts) {
        owner = library;
        frames = List.of(parts);
        return this;
    }

    EntryBuilder methods(String... parts) {
        methods = List.of(parts);
        return this;
    }

    EntryBuilder libraries(String... parts) {
        libraries = List.of(parts);
        return this;
    }

    EntryBuilder packages(String... parts) {
        packages = List.of(parts);
        return this;
    }

    EntryBuilder classes(String... parts) {
        classes = List.of(parts);
        return this;
    }

    EntryBuilder queues(String... parts) {
        queues = List.of(parts);
        return this;
    }

    EntryBuilder loaders(String... parts) {
        loaders = List.of(parts);
        return this;
    }

    EntryBuilder threads(String... parts) {
        threads = List.of(parts);
        return this;
    }

    EntryBuilder descriptors(String... parts) {
        descriptors = List.of(parts);
        return this;
    }

    EntryBuilder files(String... parts) {
        files = List.of(parts);
        return this;
    }

    EntryBuilder blocks(BlockSign... signs) {
        blocks = List.of(signs);
        return this;
    }

    EntryBuilder pastTheHooks(Predicate<Setting> when) {
        pastTheHooks = when;
        return this;
    }

    /** Libraries call this API too, and their users get no advice that only its caller could follow. */
    EntryBuilder usedByLibraries() {
        usedByLibraries = true;
        return this;
    }

    EntryBuilder fact(String sentences) {
        facts.add(sentences);
        return this;
    }

    EntryBuilder advice(String line) {
        return advice(line, (verdict, setting) -> true);
    }

    EntryBuilder advice(String line, BiPredicate<Verdict, Setting> applies) {
        remedies.add(new Remedy(line, applies));
        return this;
    }

    Entry build() {
        Signs signs = new Signs(
                owner,
                frames,
                methods,
                libraries,
                packages,
                classes,
                queues,
                loaders,
                threads,
                descriptors,
                files,
                blocks,
                pastTheHooks);
        return new Entry(id, subject, nature, signs, facts, remedies, usedByLibraries ? inLibrary(signs) : null);
    }

    private Entry inLibrary(Signs signs) {
        List<Remedy> left = Stream.concat(
                        Stream.of(new Remedy(CHECK_THE_LIBRARY, (verdict, setting) -> true)),
                        remedies.stream().filter(remedy -> !remedy.changesTheCaller()))
                .toList();
        return new Entry(id + "-in-library", subject, nature, signs, facts, left, null);
    }
}
