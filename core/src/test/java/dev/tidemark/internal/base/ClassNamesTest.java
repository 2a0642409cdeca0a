package dev.tidemark.internal.base;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClassNamesTest {
    @ParameterizedTest
    @CsvSource({
        "java/util/HashMap$Node, java.util.HashMap$Node",
        "[B, byte[]",
        "[[J, long[][]",
        "[Lcom/shop/Order;, com.shop.Order[]",
        "B, B",
        "com/shop/Shop$$Lambda$12/1234567, com.shop.Shop$$Lambda",
        "com/shop/Shop$$Lambda+0x00007f0001000a00, com.shop.Shop$$Lambda",
        "java/lang/invoke/LambdaForm$MH+0x0000000800c00400, java.lang.invoke.LambdaForm$MH",
        "[, []"
    })
    void namesAClassAsItsSourceDoes(String internal, String expected) {
        assertThat(Names.ofClass(internal)).isEqualTo(expected);
    }
}
