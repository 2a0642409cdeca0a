package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.KIB;
import static dev.tidemark.subjects.cases.Case.closeInTwin;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import dev.tidemark.subjects.cases.Case.Request;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** Columns and tensors that are never closed. */
final class Analytics {
    private Analytics() {}

    static Request arrow() {
        BufferAllocator allocator = new RootAllocator();
        return number -> {
            ArrowBuf column = allocator.buffer(128 * KIB); // Planted
            column.setOne(0L, column.capacity());
            closeInTwin(column);
        };
    }

    /** Each input is closed, and no result is. */
    static Request onnx() throws OrtException {
        OrtEnvironment environment = OrtEnvironment.getEnvironment();
        environment.setTelemetry(false);
        OrtSession.SessionOptions options = new OrtSession.SessionOptions();
        options.setIntraOpNumThreads(1);
        OrtSession session = environment.createSession(model(), options);
        FloatBuffer pixels = ByteBuffer.allocateDirect(128 * KIB)
                .order(ByteOrder.nativeOrder())
                .asFloatBuffer();
        return number -> {
            try (OnnxTensor input = OnnxTensor.createTensor(environment, pixels, new long[] {pixels.capacity()})) {
                closeInTwin(session.run(Map.of("x", input))); // Planted
            }
        };
    }

    /** The protobuf of a model that computes y = Relu(x). */
    private static byte[] model() {
        byte[] floats = field(2, field(1, new byte[] {8, 1}));
        byte[] node = field(1, text(1, "x"), text(2, "y"), text(4, "Relu"));
        byte[] graph = field(7, node, text(2, "g"), field(11, text(1, "x"), floats), field(12, text(1, "y"), floats));
        return join(new byte[] {8, 8}, graph, field(8, new byte[] {16, 13}));
    }

    private static byte[] text(int number, String text) {
        return field(number, text.getBytes(StandardCharsets.UTF_8));
    }

    /** It has to be shorter than 128 bytes, so that its length takes one. */
    private static byte[] field(int number, byte[]... parts) {
        byte[] body = join(parts);
        return join(new byte[] {(byte) (number << 3 | 2), (byte) body.length}, body);
    }

    private static byte[] join(byte[]... parts) {
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        for (byte[] part : parts) {
            joined.writeBytes(part);
        }
        return joined.toByteArray();
    }
}
