package dev.tidemark.internal.runtime.jmx;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;

/**
 * Where a remote object is. It is picked out of the serialized stub, since deserializing a stub makes the JDK call
 * whatever host it names. That host is ignored here: a local agent is always on loopback.
 *
 * <pre>
 * … "UnicastRef" ["2" format(1)] host(UTF) port(4) object id(22)
 * </pre>
 *
 * @param id in Base64
 */
record Endpoint(int port, String id) {
    private static final String MARKER = "UnicastRef";
    private static final int ID_SIZE = 22;
    private static final int MAX_STUB = 4096;

    /** Parses an address such as {@code service:jmx:rmi://127.0.0.1/stub/rO0A…}. */
    static Endpoint parse(String address) throws IOException {
        try {
            int stub = address.indexOf("/stub/");
            return read(
                    new ByteArrayInputStream(Base64.getDecoder().decode(address.substring(stub + "/stub/".length()))));
        } catch (IllegalArgumentException | IndexOutOfBoundsException malformed) {
            throw new IOException("its agent's address is malformed", malformed);
        }
    }

    static Endpoint read(InputStream stream) throws IOException {
        DataInputStream in = new DataInputStream(stream);
        StringBuilder seen = new StringBuilder();
        while (seen.indexOf(MARKER, Math.max(0, seen.length() - MARKER.length())) < 0) {
            if (seen.length() > MAX_STUB) {
                throw new IOException("its agent gave no reference");
            }
            seen.append((char) in.readUnsignedByte());
        }
        // The marker is the start of a string, whose length comes before it.
        boolean second =
                seen.length() > MARKER.length() && seen.charAt(seen.length() - MARKER.length() - 1) > MARKER.length();
        if (second && (in.readByte() != '2' || in.readByte() != 0)) {
            throw new IOException("its agent wants a socket factory of its own");
        }
        in.readUTF();
        int port = in.readInt();
        byte[] id = new byte[ID_SIZE];
        in.readFully(id);
        return new Endpoint(port, Base64.getEncoder().encodeToString(id));
    }

    byte[] objectId() {
        return Base64.getDecoder().decode(id);
    }
}
