package dev.tidemark.internal.diagnosis.catalogue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.tracker.Frame;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UserCodeTest {
    /** The first frame is a native method, and so has no line. */
    @ParameterizedTest
    @CsvSource({
        "app.jar, java.util.zip.Deflater.init java.util.zip.GZIPOutputStream.<init> com.acme.Reply.send, com.acme.Reply.send",
        "app.jar, com.github.luben.zstd.Zstd.init org.apache.kafka.Codec.wrap com.acme.Feed.poll, com.acme.Feed.poll",
        "app.jar, io.rare.codec.Jni.open io.rare.codec.Codec.open com.acme.Feed.poll, com.acme.Feed.poll",
        "com.acme.Main, com.acme.Jni.open com.acme.Feed.poll io.rare.web.Router.route, com.acme.Feed.poll",
        "app.jar, com.acme.img.Jni.open com.acme.app.Feed.poll java.lang.Thread.run, com.acme.app.Feed.poll",
        "Main, Main.open Main.handle java.lang.Thread.run, Main.handle",
        "app.jar, org.rocksdb.RocksDB.open org.apache.flink.State.open java.lang.Thread.run, org.apache.flink.State.open",
        "app.jar, sun.misc.Unsafe.allocateMemory io.rare.map.Store.grow com.acme.Feed.poll, com.acme.Feed.poll",
        "app.jar, sun.misc.Unsafe.allocateMemory com.acme.Store.grow org.apache.camel.Route.run, com.acme.Store.grow",
        "app.jar, java.util.zip.Deflater.init io.rare.Codec.open com.acme.Feed.poll com.acme.Main.main, com.acme.Feed.poll",
        "com.acme.Main, java.nio.Bits.reserve com.acme.deps.io.netty.buffer.PoolArena.allocate com.acme.Feed.poll, com.acme.Feed.poll",
        "com.acme.Main, java.util.zip.Deflater.init com.acme.shaded.rare.Codec.open com.acme.Feed.poll, com.acme.Feed.poll",
        "app.jar, java.util.zip.Deflater.init com.acme.reactor.Feed.poll io.rare.web.Router.route, com.acme.reactor.Feed.poll",
        "com.google.shop.Main, java.util.zip.Deflater.init com.google.common.io.Sink.open com.google.shop.Feed.poll io.rare.web.Router.route, com.google.shop.Feed.poll",
        "app.jar, java.util.zip.Deflater.init com.google.common.io.Sink.open com.google.shop.Feed.poll, com.google.shop.Feed.poll",
        "org.apache.shop.Main, io.rare.Jni.open io.rare.Codec.open org.apache.commons.io.Sink.open org.apache.shop.Feed.poll, org.apache.shop.Feed.poll",
        "org.apache.catalina.startup.Bootstrap, java.util.zip.Deflater.init org.apache.catalina.Reply.send com.acme.Feed.poll, com.acme.Feed.poll",
        "app.jar, jdk.internal.misc.Unsafe.allocateMemory0 java.lang.Thread.run, none"
    })
    void findsTheFirstFrameOfTheUser(String main, String stack, String expected) {
        List<Frame> frames = new ArrayList<>();
        for (String name : stack.split(" ")) {
            frames.add(new Frame.Java(name, frames.size()));
        }
        assertThat(UserCode.firstFrame(frames, main).map(Frame::name).orElse("none"))
                .isEqualTo(expected);
    }
}
