package dev.tidemark.internal.jmx;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.linux.Sockets;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.lang.invoke.MethodType;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.concurrent.atomic.AtomicBoolean;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** Against an agent that misbehaves. */
class WireTest {
    private static final Endpoint OBJECT = new Endpoint(0, Base64.getEncoder().encodeToString(new byte[22]));
    private static final AtomicBoolean DESERIALIZED = new AtomicBoolean();

    private static final class Foreign implements Serializable {
        private static final long serialVersionUID = 1;

        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.defaultReadObject();
            DESERIALIZED.set(true);
        }
    }

    @Test
    void takesOpenTypesAndNoOtherClass() throws Exception {
        assertThat(call(reply(new long[] {7}), Beans.PATIENCE)).isEqualTo(new long[] {7});
        assertThatThrownBy(() -> call(reply(new Object[] {new Foreign()}), Beans.PATIENCE))
                .isInstanceOf(IOException.class);
        assertThat(DESERIALIZED).isFalse();
    }

    @Test
    void givesUpOnAnAnswerThatStopsHalfway() throws Exception {
        byte[] whole = reply("a string");
        assertThatThrownBy(() -> call(Arrays.copyOf(whole, whole.length - 2), Duration.ofMillis(200)))
                .isInstanceOf(SocketTimeoutException.class);
    }

    @Property(seed = "4")
    void aDamagedAddressIsAnErrorOrAnEndpoint(@ForAll byte[] junk, @ForAll boolean marked) {
        String stub = (marked ? "\0\nUnicastRef" : "") + new String(junk, ISO_8859_1);
        try {
            assertThat(Endpoint.parse("service:jmx:rmi://h/stub/"
                                    + Base64.getEncoder().encodeToString(stub.getBytes(ISO_8859_1)))
                            .objectId())
                    .hasSize(22);
            assertThat(marked).isTrue();
        } catch (IOException refused) {
            assertThat(refused).isNotInstanceOf(SocketTimeoutException.class);
        }
    }

    @Test
    void connectsOnlyToAPortOfTheTarget() throws IOException {
        Process other = new ProcessBuilder("sleep", "60").start();
        try (ServerSocket ours = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertThat(Sockets.listens(Proc.self(), ours.getLocalPort())).isTrue();
            assertThat(Sockets.listens(Proc.find(other.pid()).orElseThrow(), ours.getLocalPort()))
                    .isFalse();
        } finally {
            other.destroyForcibly();
        }
    }

    private static byte[] reply(Object value) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        bytes.write(new byte[] {0x4e, 0, 0, 0, 0, 0, 0, 0x51});
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.write(1);
            out.write(new byte[14]);
            out.writeObject(value);
        }
        return bytes.toByteArray();
    }

    private static Object call(byte[] reply, Duration patience) throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            new Thread(() -> {
                        try (Socket client = server.accept()) {
                            client.getOutputStream().write(reply);
                            client.getInputStream().transferTo(OutputStream.nullOutputStream());
                        } catch (IOException hungUp) {
                            // The client may close before it has read everything.
                        }
                    })
                    .start();
            try (Wire wire = new Wire(server.getLocalPort())) {
                return wire.call(OBJECT, "get", MethodType.methodType(Object.class), patience);
            }
        }
    }
}
