package dev.tidemark.internal.ledger;

import java.util.stream.Stream;

/** The rows of the ledger. */
public enum Kind {
    JAVA_HEAP("java-heap", "Java heap"),
    METASPACE("metaspace", "metaspace"),
    CODE_CACHE("code-cache", "code cache"),
    GC("gc", "GC tables"),
    THREAD_STACKS("thread-stacks", "thread stacks"),
    MALLOC_IN_USE("malloc-in-use", "malloc, in use"),
    MALLOC_RETAINED("malloc-retained", "malloc, freed but kept"),
    MALLOC("malloc", "malloc, in use or freed"),
    LIBRARIES("libraries", "libraries"),
    MAPPED_FILES("mapped-files", "mapped files"),
    NATIVE_MAPPINGS("native-mappings", "native mappings"),
    TIDEMARK("tidemark", "Tidemark's tracker"),
    UNATTRIBUTED("unattributed", "unattributed");

    private final String id;
    private final String label;

    Kind(String id, String label) {
        this.id = id;
        this.label = label;
    }

    /** The name in JSON, which is a contract. */
    public String id() {
        return id;
    }

    public static String labelOf(String id) {
        return Stream.of(values())
                .filter(kind -> kind.id.equals(id))
                .map(Kind::label)
                .findFirst()
                .orElse(id);
    }

    public String label() {
        return label;
    }
}
