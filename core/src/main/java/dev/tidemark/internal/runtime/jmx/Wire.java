package dev.tidemark.internal.runtime.jmx;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Deadline;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodType;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One socket that speaks RMI's wire protocol to a loopback port.
 *
 * <p>The JDK's client trusts its server: it connects to the host that the server names, deserializes any class, and waits
 * for ever. Each of those can only be changed for the whole process, which a library must not do.
 */
final class Wire implements Closeable {
    private static final int MAGIC = 0x4a524d49;
    private static final int VERSION = 2;
    private static final int STREAM_PROTOCOL = 0x4b;
    private static final int PROTOCOL_ACK = 0x4e;
    private static final int CALL = 0x50;
    private static final int RETURN = 0x51;
    private static final int NORMAL_RETURN = 1;
    private static final int UID_SIZE = 14;

    /** Open types and exceptions are all that a platform bean returns. */
    private static final ObjectInputFilter FILTER = ObjectInputFilter.Config.createFilter(
            "maxdepth=24;maxarray=1000000;maxbytes=" + 128 * MIB + ";java.lang.*;java.io.IOException"
                    + ";java.util.ArrayList;java.util.Arrays$ArrayList;java.util.Collections$*;java.util.HashMap;java.util.HashSet"
                    + ";java.util.LinkedHashMap;java.util.Map$Entry;java.util.TreeMap"
                    + ";java.rmi.*;javax.management.*;javax.management.openmbean.*;!*");

    /** What the remote method threw. */
    static final class Thrown extends Exception {
        private static final long serialVersionUID = 1;

        Thrown(Throwable cause) {
            super(cause);
        }
    }

    private final Socket socket = new Socket(Proxy.NO_PROXY);
    private final DataInputStream in;
    private final DataOutputStream out;
    private Deadline deadline = Deadline.after(Beans.PATIENCE);

    Wire(int port) throws IOException {
        try {
            socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), millisLeft());
            socket.setTcpNoDelay(true);
            in = new DataInputStream(new BufferedInputStream(new DeadlineStream(socket.getInputStream()), 1 << 16));
            out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
            out.writeInt(MAGIC);
            out.writeShort(VERSION);
            out.writeByte(STREAM_PROTOCOL);
            out.flush();
            expect(PROTOCOL_ACK);
            // Each side says how the client could be called back, which it never is.
            in.readUTF();
            in.readInt();
            out.writeUTF("");
            out.writeInt(0);
        } catch (IOException failure) {
            socket.close();
            throw failure;
        }
    }

    @Nullable
    Object call(Endpoint target, String method, MethodType type, Duration patience, @Nullable Object... arguments)
            throws IOException, Thrown {
        send(target, method, type, patience, arguments);
        ObjectInputStream reply = new ObjectInputStream(in);
        reply.setObjectInputFilter(FILTER);
        boolean normal = reply.readByte() == NORMAL_RETURN;
        reply.skipNBytes(UID_SIZE);
        try {
            if (!normal) {
                throw new Thrown((Throwable) reply.readObject());
            }
            return type.returnType() == void.class ? null : reply.readObject();
        } catch (ClassNotFoundException | RuntimeException foreign) {
            throw new IOException("its answer is not one that a JDK gives", foreign);
        }
    }

    /** Calls a method that returns a remote object. The rest of that answer is left unread, so nothing may follow on this socket. */
    Endpoint callForStub(Endpoint target, String method, MethodType type, @Nullable Object... arguments)
            throws IOException {
        send(target, method, type, Beans.PATIENCE, arguments);
        return Endpoint.read(in);
    }

    private void send(Endpoint target, String method, MethodType type, Duration patience, @Nullable Object[] arguments)
            throws IOException {
        deadline = Deadline.after(patience);
        out.writeByte(CALL);
        ObjectOutputStream call = new ObjectOutputStream(out) {
            /** RMI puts the place where a class can be fetched after each one. */
            @Override
            protected void annotateClass(Class<?> annotated) throws IOException {
                writeObject(null);
            }
        };
        call.write(target.objectId());
        call.writeInt(-1);
        call.writeLong(hash(method + type.toMethodDescriptorString()));
        for (Object argument : arguments) {
            call.writeObject(argument);
        }
        call.flush();
        expect(RETURN);
    }

    /** RMI names a method by the start of the SHA-1 of its name and descriptor. */
    private static long hash(String signature) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new DataOutputStream(bytes).writeUTF(signature);
        try {
            return ByteBuffer.wrap(MessageDigest.getInstance("SHA-1").digest(bytes.toByteArray()))
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .getLong();
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    private void expect(int code) throws IOException {
        if (in.readUnsignedByte() != code) {
            throw new IOException("its agent does not speak RMI");
        }
    }

    private int millisLeft() throws SocketTimeoutException {
        if (deadline.passed()) {
            throw new SocketTimeoutException();
        }
        return (int) deadline.millisLeft() + 1;
    }

    /** The deadline is for the whole answer, however slowly it drips. */
    private final class DeadlineStream extends FilterInputStream {
        DeadlineStream(InputStream stream) {
            super(stream);
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            socket.setSoTimeout(millisLeft());
            return super.read(bytes, offset, length);
        }
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
