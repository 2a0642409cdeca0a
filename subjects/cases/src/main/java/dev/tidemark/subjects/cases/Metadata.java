package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.applies;
import static java.lang.invoke.MethodType.methodType;

import dev.tidemark.subjects.cases.Case.Request;
import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.file.Path;
import java.util.function.Function;

/** What the JVM keeps about classes and names, while the number of class loaders stays the same. */
final class Metadata {
    private Metadata() {}

    /** Each new solver builds a fast accessor, whose hidden class lives as long as the application's loader. */
    static Request lambdas() throws ReflectiveOperationException {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle getter = lookup.findVirtual(Path.class, "getFileName", methodType(Path.class));
        MethodType factory = methodType(Function.class);
        MethodType erased = methodType(Object.class, Object.class);
        return number -> {
            if (number == 0 || !applies("reuse")) {
                MethodType exact = getter.type();
                LambdaMetafactory.metafactory(lookup, "apply", factory, erased, getter, exact); // Planted
            }
        };
    }

    /** A parser interns the keys of each document, and these keys are identifiers that never come again. */
    static Request interned() {
        StringBuilder key = new StringBuilder();
        return number -> {
            for (int field = 0; field < 1_000; field++) {
                key.setLength(0);
                String name = key.append(number).append('.').append(field).toString();
                if (!applies("plain")) {
                    name = name.intern(); // Planted
                }
                if (name.isEmpty()) {
                    throw new IllegalArgumentException("A key is empty.");
                }
            }
        };
    }
}
