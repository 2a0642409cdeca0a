package dev.tidemark.internal.management;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            -Ddb.password=a b,c                        | -Ddb.password=***
            -Dpass=x                                   | -Dpass=***
            -Djavax.net.ssl.keyStorePassword=x         | -Djavax.net.ssl.keyStorePassword=***
            -DAWS_SECRET_ACCESS_KEY=x                  | -DAWS_SECRET_ACCESS_KEY=***
            -Dusers[0].password[1]=x                   | -Dusers[0].password[1]=***
            -Dvault/token/app=x                        | -Dvault/token/app=***
            -XX:OnError=curl -u me:x h                 | -XX:OnError=curl -u me:***
            -Dapi-key=x                                | -Dapi-key=***
            -javaagent:a.jar=host=h,authToken=x        | -javaagent:a.jar=host=h,authToken=***
            -Durl=jdbc:mysql://h/db?user=u&password=x  | -Durl=jdbc:mysql://h/db?user=u&password=***
            -Durl=postgres://u:p/@ss@h/db              | -Durl=postgres://u:***
            url=redis\\://\\:x@h                       | url=redis\\://\\:***
            -Durl=jdbc:oracle:thin:scott/tiger@h       | -Durl=jdbc:oracle:thin:scott/***
            -Dconfig={"password": "x"}                 | -Dconfig={"password":***
            -Dh=Bearer abcdefghij                      | -Dh=Bearer ***
            Main --port 80 --password x                | Main --port 80 --password ***
            -XX:OnError=curl -H Authorization:x        | -XX:OnError=curl -H Authorization:***
            """)
    void masksFromWhereASecretStarts(String text, String masked) {
        assertThat(Secrets.text(text)).isEqualTo(masked);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-Xmx1g",
                "-XX:HeapDumpPath=/data",
                "-Dbypass=true",
                "-Dmonkey=1",
                "-Durl=http://host:8080/path",
                "-Dauthor=me",
                "-Djavax.net.ssl.keyStore=/etc/ks.jks",
                "-Djava.class.path=/opt/auth.jar:/opt/app.jar",
                "-agentlib:jdwp=transport=dt_socket,address=*:5005"
            })
    void leavesTheRestAlone(String text) {
        assertThat(Secrets.text(text)).isEqualTo(text);
    }

    @Property(seed = "4")
    void nothingOfASecretIsLeftWhateverItHolds(@ForAll String secret) {
        assertThat(Secrets.text("-Dapp.password=x" + secret)).isEqualTo("-Dapp.password=***");
        assertThat(Secrets.value("app.token", "x" + secret)).isEqualTo("***");
    }

    @Test
    void aSecretOfSeveralLinesIsMaskedToItsEnd() {
        assertThat(Secrets.lines(
                        List.of("jvm_args: -Dkey=-----BEGIN", "MIIEvQ==", "-----END -Xmx1g", "java_command: App")))
                .containsExactly("jvm_args: -Dkey=***", "***", "***", "java_command: App");
        assertThat(Secrets.lines(List.of("\"auth: worker\" #1", "\tat App.run")))
                .endsWith("\tat App.run");
    }

    @Test
    void aHugeArgumentIsNoTrouble() {
        for (String piece : List.of("a", "a=", "-a ", "://a:", "Ab.")) {
            String text = piece.repeat(200_000);
            assertThat(Secrets.text(text)).hasSameSizeAs(text);
        }
    }
}
