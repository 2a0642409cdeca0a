package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import dev.tidemark.internal.runtime.hotspot.heap.StackChunks;
import java.util.stream.LongStream;

/** The size of an object, which is also the test of whether its header can be true. */
record ObjectSizes(JavaHeap heap, StackChunks chunks, Monitor monitor) {
    /** Only an array or a stack can be larger, and its length may be noise. */
    static final long LARGEST_PLAIN = MIB;

    private static final int ELEMENTS_CHECKED = 64;

    /** The result is 0 if this cannot be an object. */
    long of(long object, Shape shape) {
        long size = claimed(object, shape);
        return size < 0 || (size > LARGEST_PLAIN && !monitor.fits(object, size)) ? 0 : size;
    }

    private long claimed(long object, Shape shape) {
        JavaClass type = shape.javaClass;
        if (type.isArray()) {
            int length = heap.length(object);
            boolean noise = length < 0
                    || (length > LongArrays.AT_ONCE
                            && type.isObjectArray()
                            && (hasNoise(object, type, 0) || hasNoise(object, type, length - ELEMENTS_CHECKED)));
            return noise ? 0 : heap.arraySize(type, length);
        } else if (shape.kind == Shape.Kind.STACK_CHUNK) {
            // After its frames, a chunk has a bit for each place where a reference could be.
            long frames = 8L * chunks.words(object, type);
            return heap.aligned(type.instanceSize() + frames + frames / heap.referenceSize() / 8);
        }
        return shape.kind == Shape.Kind.CLASS ? heap.mirrorSize(object) : type.instanceSize();
    }

    /** An array whose length was overwritten reaches into its neighbours, whose headers are no references. */
    private boolean hasNoise(long array, JavaClass type, long from) {
        long bad = LongStream.range(from, from + ELEMENTS_CHECKED)
                .map(i -> heap.reference(array + type.headerSize() + (i << type.elementShift())))
                .filter(element -> element != 0 && element != JavaHeap.STALE)
                .filter(element -> !heap.contains(element) || heap.classOf(heap.forwardee(element)) == null)
                .count();
        // A collection leaves our copy of a sound array with such references too.
        return bad > ELEMENTS_CHECKED / 16 && monitor.goesOnAfterMuch() && !monitor.disturbed();
    }
}
