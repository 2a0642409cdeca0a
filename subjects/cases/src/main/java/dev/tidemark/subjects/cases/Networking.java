package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.KIB;
import static dev.tidemark.subjects.cases.Case.applies;
import static dev.tidemark.subjects.cases.Case.closeInTwin;
import static dev.tidemark.subjects.cases.Case.noise;

import dev.tidemark.subjects.cases.Case.Request;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.util.ReferenceCountUtil;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.conscrypt.Conscrypt;

/** Buffers and TLS engines that are never released. */
final class Networking {
    private static final byte[] BODY = noise(32 * KIB);
    private static final ByteBuffer NOTHING = ByteBuffer.allocateDirect(0);
    private static final ByteBuffer HELLO = ByteBuffer.allocateDirect(32 * KIB);

    private Networking() {}

    static Request netty() {
        return number -> {
            ByteBuf buffer = ByteBufAllocator.DEFAULT.directBuffer(BODY.length).writeBytes(BODY); // Planted
            if (applies("release")) {
                buffer.release();
            }
        };
    }

    /** The copy of Netty inside gRPC's jar, used with no gRPC. */
    static Request shadedNetty() {
        return number -> {
            var buffer =
                    io.grpc.netty.shaded.io.netty.buffer.ByteBufAllocator.DEFAULT.directBuffer(BODY.length); // Planted
            buffer.writeBytes(BODY);
            if (applies("release")) {
                buffer.release();
            }
        };
    }

    static Request tcnative() throws SSLException {
        SslContext context = SslContextBuilder.forClient()
                .sslProvider(SslProvider.OPENSSL_REFCNT)
                .build();
        return number -> {
            SSLEngine engine = context.newEngine(ByteBufAllocator.DEFAULT); // Planted
            engine.wrap(NOTHING, HELLO.clear()); // Planted
            if (applies("release")) {
                ReferenceCountUtil.release(engine);
            }
        };
    }

    static Request conscrypt() throws GeneralSecurityException {
        SSLContext context = SSLContext.getInstance("TLS", Conscrypt.newProvider());
        context.init(null, null, null);
        return number -> {
            SSLEngine engine = context.createSSLEngine();
            engine.setUseClientMode(true); // Planted
            engine.wrap(NOTHING, HELLO.clear()); // Planted
            if (applies("close")) {
                engine.closeOutbound();
                engine.closeInbound();
            }
        };
    }

    static Request tcnativeContexts() throws SSLException {
        SslContextBuilder builder = SslContextBuilder.forClient().sslProvider(SslProvider.OPENSSL_REFCNT);
        SslContext shared = builder.build();
        return number -> {
            for (int i = 0; i < 10; i++) {
                SslContext context = applies("share") ? shared : builder.build(); // Planted
                if (applies("release")) {
                    ReferenceCountUtil.release(context);
                }
            }
        };
    }

    static Request conscryptSockets() throws GeneralSecurityException {
        SSLContext context = SSLContext.getInstance("TLS", Conscrypt.newProvider());
        context.init(null, null, null);
        return number -> closeInTwin(context.getSocketFactory().createSocket()); // Planted
    }
}
