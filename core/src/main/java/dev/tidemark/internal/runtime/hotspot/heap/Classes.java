package dev.tidemark.internal.runtime.hotspot.heap;

import java.util.List;
import java.util.Set;

/** What a walk has to know of classes, whether they are a running JVM's or those of a heap dump. */
public interface Classes {
    /** The class and its superclasses, itself first. */
    List<JavaClass> lineage(JavaClass type);

    /** The names of all interfaces that it implements. */
    Set<String> interfaces(JavaClass type);

    /** Those that the class itself declares. */
    List<JavaField> instanceFields(JavaClass type);

    /** Whether the class itself is known to declare a method of this name. */
    boolean declares(JavaClass type, String method);
}
