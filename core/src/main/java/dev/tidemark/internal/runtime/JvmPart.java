package dev.tidemark.internal.runtime;

import java.util.Optional;
import java.util.stream.Stream;

/** The parts of malloc that go through the JVM, and that can be told apart without NMT. */
public enum JvmPart {
    COMPILER("compiler-arenas", "compiler arenas"),
    MONITORS("monitors", "monitors"),
    JNI_REFERENCES("jni-references", "JNI references"),
    ENDED_THREADS("ended-threads", "records of ended threads"),
    SYMBOLS("symbols", "symbols and strings"),
    COLLECTOR("collector-sets", "the collector's sets"),
    JFR("jfr", "JFR's buffers"),
    DIRECT("direct-buffers", "direct buffers"),
    /** What Netty takes past the JDK's count of direct buffers, and counts itself. */
    NETTY("netty", "Netty's direct memory"),
    UNSAFE("unsafe", "Unsafe and FFM");

    private final String id;
    private final String label;

    JvmPart(String id, String label) {
        this.id = id;
        this.label = label;
    }

    /** The name in JSON, which is a contract. */
    public String id() {
        return id;
    }

    /** The name of its child in the ledger, by which a snapshot or a recording has it. */
    public String label() {
        return label;
    }

    public boolean isApplications() {
        return this == DIRECT || this == NETTY || this == UNSAFE;
    }

    public static Optional<JvmPart> labelled(String label) {
        return Stream.of(values()).filter(part -> part.label.equals(label)).findFirst();
    }
}
