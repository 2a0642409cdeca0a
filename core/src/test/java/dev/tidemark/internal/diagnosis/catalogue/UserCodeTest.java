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
