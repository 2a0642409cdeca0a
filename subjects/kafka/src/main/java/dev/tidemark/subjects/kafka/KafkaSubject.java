package dev.tidemark.subjects.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.subjects.StreamSteps;
import dev.tidemark.subjects.Subject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kafka.Kafka;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** {@link Subject}, with a healthy broker on loopback, a producer for each codec, and a consumer. */
public final class KafkaSubject {
    private static final String TOPIC = "orders";
    private static final String SETTINGS = """
        process.roles=broker,controller
        node.id=1
        listeners=PLAINTEXT://%1$s,CONTROLLER://%2$s
        controller.listener.names=CONTROLLER
        controller.quorum.voters=1@%2$s
        log.dirs=%3$s
        num.partitions=8
        offsets.topic.replication.factor=1
        """;

    private final List<KafkaProducer<byte[], byte[]>> producers = new ArrayList<>();
    private final KafkaConsumer<byte[], byte[]> consumer;

    private KafkaSubject(String broker) {
        for (String codec : List.of("gzip", "snappy", "lz4", "zstd")) {
            producers.add(new KafkaProducer<>(
                    Map.of("bootstrap.servers", broker, "compression.type", codec),
                    new ByteArraySerializer(),
                    new ByteArraySerializer()));
        }
        consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", broker, "group.id", "billing", "auto.offset.reset", "earliest"),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer());
        consumer.subscribe(List.of(TOPIC));
    }

    public static void main(String[] arguments) throws Exception {
        Map<String, Subject.Step> steps = new HashMap<>();
        steps.put("broker", words -> {
            String broker = startBroker(Path.of(words.text(0)));
            KafkaSubject clients = new KafkaSubject(broker);
            steps.put("messages", more -> clients.exchange(more.number(0)));
            return Long.parseLong(broker.substring(broker.indexOf(':') + 1));
        });
        steps.put("streams", words -> Totals.start("127.0.0.1:" + words.number(0), TOPIC, words.text(1)));
        Subject.run(steps, arguments);
    }

    private static String startBroker(Path folder) throws IOException {
        String broker = freeAddress();
        String settings = Files.writeString(
                        Files.createDirectories(folder).resolve("server.properties"),
                        SETTINGS.formatted(broker, freeAddress(), folder.resolve("logs")))
                .toString();
        StorageTool.execute(new String[] {"format", "--cluster-id=" + Uuid.randomUuid(), "-c", settings}, System.out);
        // The clients wait until it is up.
        new Thread(() -> Kafka.main(new String[] {settings}), "broker").start();
        return broker;
    }

    private static String freeAddress() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}))) {
            return "127.0.0.1:" + socket.getLocalPort();
        }
    }

    /** Sends this many messages, and reads them back. */
    private long exchange(int count) {
        byte[] value = StreamSteps.text(Subject.KIB);
        for (int i = 0; i < count; i++) {
            var unused = producers
                    .get(i % producers.size())
                    .send(new ProducerRecord<>(
                            TOPIC, Uuid.randomUuid().toString().getBytes(UTF_8), value));
        }
        long read = 0;
        while (read < count) {
            read += consumer.poll(Duration.ofSeconds(1)).count();
        }
        return read;
    }
}
