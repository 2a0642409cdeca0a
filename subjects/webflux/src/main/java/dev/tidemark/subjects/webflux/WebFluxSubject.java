package dev.tidemark.subjects.webflux;

import dev.tidemark.subjects.StreamSteps;
import dev.tidemark.subjects.Subject;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import reactor.core.publisher.Flux;

/** {@link Subject}, with a service on loopback and a client of it. */
@SpringBootApplication
public class WebFluxSubject {
    private static final byte[] BODY = StreamSteps.text(16 * Subject.KIB);
    private static final int CONNECTIONS = 32;

    @Bean
    RouterFunction<ServerResponse> routes() {
        return RouterFunctions.route()
                .GET("/", request -> ServerResponse.ok().bodyValue(BODY))
                .build();
    }

    public static void main(String[] arguments) throws Exception {
        String port = SpringApplication.run(
                        WebFluxSubject.class,
                        "--server.address=127.0.0.1",
                        "--server.port=0",
                        "--spring.main.banner-mode=off",
                        "--logging.level.root=off")
                .getEnvironment()
                .getRequiredProperty("local.server.port");
        WebClient client = WebClient.create("http://127.0.0.1:" + port);
        Map<String, Subject.Step> steps = new HashMap<>();
        steps.put("port", words -> Long.parseLong(port));
        steps.put(
                "requests",
                words -> Objects.requireNonNull(Flux.range(0, words.number(0))
                        .flatMap(number -> client.get().retrieve().bodyToMono(byte[].class), CONNECTIONS)
                        .count()
                        .block()));
        Subject.run(steps, arguments);
    }
}
