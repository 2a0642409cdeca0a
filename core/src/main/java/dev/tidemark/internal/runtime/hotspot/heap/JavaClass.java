package dev.tidemark.internal.runtime.hotspot.heap;

/**
 * A loaded class.
 *
 * @param index its place among the classes that are known so far, from 0
 * @param address of HotSpot's {@code Klass}
 * @param name as Java source has it, without the number that the JVM adds to a lambda's
 * @param layout HotSpot's layout helper: the size of an instance, or a negative number that describes an array
 */
public record JavaClass(int index, long address, String name, int layout) {
    private static final int OBJECT_ARRAY = -2;

    public boolean isArray() {
        return layout < 0;
    }

    public boolean isObjectArray() {
        return layout >> 30 == OBJECT_ARRAY;
    }

    public int instanceSize() {
        return layout & ~7;
    }

    /** Where an array's first element is. */
    public int headerSize() {
        return (layout >>> 16) & 0xff;
    }

    public int elementShift() {
        return layout & 3;
    }
}
