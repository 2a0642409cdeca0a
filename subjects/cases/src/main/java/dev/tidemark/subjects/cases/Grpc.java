package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.applies;
import static dev.tidemark.subjects.cases.Case.noise;

import dev.tidemark.subjects.cases.Case.Request;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;

/** A client that sends faster than its server reads. Both are here, on loopback. */
final class Grpc {
    private Grpc() {}

    private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] message) {
            return new ByteArrayInputStream(message);
        }

        @Override
        public byte[] parse(InputStream message) {
            return new byte[0];
        }
    }

    static Request upload() throws Exception {
        MethodDescriptor<byte[], byte[]> put = MethodDescriptor.newBuilder(new Bytes(), new Bytes())
                .setType(MethodDescriptor.MethodType.CLIENT_STREAMING)
                .setFullMethodName("store/put")
                .build();
        CompletableFuture<ServerCall<byte[], byte[]>> accepted = new CompletableFuture<>();
        ServerServiceDefinition store = ServerServiceDefinition.builder("store")
                .addMethod(put, (call, headers) -> {
                    accepted.complete(call);
                    return new ServerCall.Listener<byte[]>() {};
                })
                .build();
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(store)
                .build()
                .start();
        ClientCall<byte[], byte[]> call = NettyChannelBuilder.forAddress(
                        server.getListenSockets().get(0))
                .usePlaintext()
                .disableRetry()
                .build()
                .newCall(put, CallOptions.DEFAULT);
        call.start(new ClientCall.Listener<>() {}, new Metadata());
        ServerCall<byte[], byte[]> reader = accepted.get();
        byte[] part = noise(64_000);
        return number -> {
            if (number % 20 == 0) {
                reader.request(1);
            }
            if (!applies("ready") || call.isReady()) {
                call.sendMessage(part); // Planted
            }
        };
    }
}
