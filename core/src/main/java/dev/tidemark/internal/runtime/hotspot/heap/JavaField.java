package dev.tidemark.internal.runtime.hotspot.heap;

/**
 * A field that a class declares.
 *
 * @param signature its type as a class file has it, such as {@code J} or {@code Ljava/lang/Object;}
 * @param offset from the start of an instance, or of the class's own object if it is static
 */
public record JavaField(String name, String signature, int offset) {
    public boolean isReference() {
        return signature.startsWith("L") || signature.startsWith("[");
    }

    public boolean isLong() {
        return signature.equals("J");
    }
}
