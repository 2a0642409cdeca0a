package dev.tidemark.internal.runtime.jmx;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.linux.Sockets;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.ObjectName;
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

    @Property(seed = "9", tries = 300)
    void aDamagedAnswerIsAValueOrAnError(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        Object sample = List.of(
                        ManagementFactory.getPlatformMBeanServer()
                                .getAttribute(new ObjectName("java.lang:type=Memory"), "HeapMemoryUsage"),
                        new AttributeList(
                                List.of(new Attribute("a", new long[] {1, 2}), new Attribute("b", new String[] {"c"}))),
                        new HashSet<>(List.of(new ObjectName("a:b=c,d=e"))),
                        new IOException("a", new IllegalStateException()))
                .get(random.nextInt(4));
        byte[] bytes = reply(sample);
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            bytes[random.nextInt(random.nextInt(4) == 0 ? 32 : bytes.length)] = (byte) random.nextInt();
        }
        assertThat(catchThrowable(() -> call(bytes, Beans.PATIENCE, true)))
                .satisfiesAnyOf(
                        thrown -> assertThat(thrown).isNull(),
                        thrown -> assertThat(thrown).isInstanceOf(Wire.Thrown.class),
                        thrown -> assertThat(thrown)
                                .isInstanceOf(IOException.class)
                                .isNotInstanceOf(SocketTimeoutException.class));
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
        return call(reply, patience, false);
    }

    private static Object call(byte[] reply, Duration patience, boolean hangsUp) throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            new Thread(() -> {
                        try (Socket client = server.accept()) {
                            client.getOutputStream().write(reply);
                            if (hangsUp) {
                                client.shutdownOutput();
                            }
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
