package dev.tidemark.subjects.kafka;

import dev.tidemark.subjects.Subject;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;

/** A Kafka Streams application that keeps the latest value of each key, in one RocksDB for each partition. */
final class Totals {
    private Totals() {}

    static long start(String broker, String topic, String folder) {
        StreamsBuilder topology = new StreamsBuilder();
        topology.stream(topic, Consumed.with(Serdes.String(), Serdes.ByteArray()))
                .groupByKey()
                .reduce((earlier, later) -> later);
        KafkaStreams streams = new KafkaStreams(
                topology.build(),
                new StreamsConfig(
                        Map.of("application.id", "totals", "bootstrap.servers", broker, "state.dir", folder)));
        streams.start();
        Subject.keep(streams);
        return 0;
    }
}
