package dev.tidemark.internal.tracing.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.Component;
import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.Destination;
import dev.tidemark.internal.tracing.PointType;
import dev.tidemark.internal.tracing.Template;
import dev.tidemark.internal.tracing.file.TdfText;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class XtraceTest {
    private static final List<Component> DEFINED = TdfText.definitions("a.tdf", """
            // A comment, with TraceEvent=Not_one
            Executable=disk\r
            TraceEntry=A noEnv Level=1 Group=read,slow Template="in \\"%s\\" Level=9"
            TraceExit=B level=5 group=read Template="out"; // Obsolete
            TraceExit-Exception=C Template="failed" Level=6
            TraceEvent=D Obsolete Level=2 Group=slow Template="gone"
            TraceException=E Level=10
            Executable=allocator
            TraceEvent=F Level=3 Group=slow,loaresize Template="f"
            """);

    private static List<TraceOption> parse(String options) {
        return Xtrace.parse(
                options, name -> "\uFEFF// all of it\r\n print=disk.0,allocator \r\n\r\n-Xtrace:print=!disk.0\r\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            print=all                                         | disk.0 disk.1 disk.2 disk.4 allocator.0
            -Xtrace:PRINT=Disk{L5}                            | disk.0 disk.1
            print=all,print=!disk{level5}                     | disk.0 disk.1 allocator.0
            print=all -Xtrace:print={!disk.0-1,allocator}     | disk.2 disk.4
            print=disk{exit}                                  | disk.1 disk.2
            exception                                         | disk.2 disk.4
            print=all(slow)                                   | disk.0 allocator.0
            print=disk{READ;exception}                        | disk.0 disk.1 disk.2 disk.4
            print=allocator{loaresize}                        | allocator.0
            print=tpnid{disk.2-1,allocator.0}                 | disk.1 disk.2 allocator.0
            print=tpnid(disk.0,disk.4)                        | disk.0 disk.4
            print=!disk.0,print=disk{read}                    | disk.0 disk.1
            print=disk.0,count=disk.0,print=!disk             | disk.0
            count=all,trigger=tpnid{disk.1,snap},none=disk    | allocator.0
            trigger={group{read,snap},!tpnid{disk.0,snap}}    | disk.1
            platform=all,buffers=128knodynamic,print=disk.4   | disk.4
            properties=any                                    | allocator.0
            """)
    void selectsInOrder(String options, String expected) {
        Setup setup = new Setup(parse(options));
        assertThat(Setup.check(setup.options(), DEFINED)).isEmpty();
        assertThat(DEFINED.stream()
                        .flatMap(each -> each.points().stream())
                        .filter(point -> setup.stateOf(point).bits() != 0)
                        .map(Definition::name))
                .containsExactly(expected.split(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            -Xtrace:print=mt,metods=a.b       | 18 | 'methods'
            print=mt,,what                    | 10 | empty
            print={mt,gc                      | 7  | never closed
            print=mt,gc{full}                 | 10 | needs braces
            print={mt,!gc}                    | 11 | put it first
            print=gc{gcloger}                 | 10 | 'gclogger'
            print=mt.31                       | 7  | its last is 30
            methods=com.shop.Cart.add         | 9  | com/shop/Cart.add
            methods=a*b.c                     | 9  | either end
            trigger=method{a.b,javadmp}       | 20 | 'javadump'
            trigger=method{a.b,,segv}         | 21 | cannot exist on HotSpot
            trigger=tpnid{mt.3-1,snap}        | 15 | backwards
            trigger=method{a.b()  ,snap}      | 9  | no '!'
            output={a.trc,1m,3}               | 9  | '#'
            output=a%x                        | 9  | %p
            maxstringlength=129               | 17 | 0 to 128
            """)
    void aMistakeHasItsPlaceAndARemedy(String options, int character, String remedy) {
        assertThatThrownBy(() -> Setup.check(parse(options), BuiltIn.components()))
                .hasMessageStartingWith("at character " + character + " ")
                .hasMessageContaining(remedy);
    }

    @Test
    void defaultsComeFirstAndOffDropsAll() {
        Definition collection = BuiltIn.COLLECTION.definition();
        Setup setup = Setup.OFF.with(parse("print=j9mm{gclogger}"));
        assertThat(Destination.of(setup.stateOf(collection).bits()))
                .containsExactly(Destination.MAXIMAL, Destination.PRINT, Destination.EXCEPTION);
        assertThat(setup.with(parse("none,count=gc")).buffers()).isFalse();
        assertThat(setup.with(parse("off")).isOff()).isTrue();
        for (int i = 0; i < 3000; i++) {
            setup = setup.with(parse(i % 2 == 0 ? "print=mt" : "print=!mt"));
        }
        assertThat(setup.options()).hasSize(5);
        assertThat(setup.stateOf(BuiltIn.METHOD_ENTRY.definition()).bits()).isZero();
        assertThat(Stream.of("suspendcount=3", "resumecount=3", "what")
                        .map(each -> Setup.OFF.with(parse(each)).threadCount()))
                .containsExactly(2, -3, 0);
    }

    @Test
    void theFormatFileGivesTheSameTracepoints() {
        List<Component> read = TdfText.formats(
                "a.dat", "5.1\r\ndisk.0 2 1 1 N A \" >in \"%s\"\"\r\ndisk.2 5 1 6 N C \"*<failed\"\r\n");
        assertThat(read.get(0).points())
                .extracting(Definition::name, Definition::type, Definition::level, Definition::template)
                .containsExactly(
                        Tuple.tuple("disk.0", PointType.ENTRY, 1, "in \"%s\""),
                        Tuple.tuple("disk.2", PointType.EXIT_EXCEPTION, 6, "failed"));
        assertThat(TdfText.definitions("b.tdf", TdfText.text(DEFINED.subList(1, 2))))
                .isEqualTo(DEFINED.subList(1, 2));
    }

    @Test
    void templatesPrintAsPrintfDoes() {
        Random random = new Random(1);
        for (int round = 0; round < 3000; round++) {
            String conversion = "%" + List.of("", "-9", "012", "20").get(random.nextInt(4));
            conversion += List.of("d", "x", "X", "o", "s").get(random.nextInt(conversion.contains("012") ? 4 : 5));
            long value = random.nextLong() >> random.nextInt(64);
            assertThat(Template.of("<" + conversion + "%%" + conversion + ">", "JI")
                            .format(new long[] {value, (int) value}, new String[2]))
                    .isEqualTo(
                            String.format(Locale.ROOT, "<" + conversion + "%%" + conversion + ">", value, (int) value));
        }
        assertThat(Template.of("%+.2f %zu %.3s $1 %c %s", "DJSCZ")
                        .format(
                                new long[] {Double.doubleToLongBits(1.239), -1, 0, 'c', 1},
                                new String[] {"", "", "abcd", "", ""}))
                .isEqualTo("+1.24 18446744073709551615 abc $1 c true");
    }
}
