package dev.tidemark.internal.runtime.jmx;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The four things that we ask of an MBean server. Each fails with a {@link dev.tidemark.internal.base.Problem}. */
public interface Beans extends AutoCloseable {
    /** This is enough for any call that does not walk the heap. */
    Duration PATIENCE = Duration.ofSeconds(10);

    /** The beans that match a pattern. */
    List<String> names(String pattern);

    /** An attribute that cannot be read is left out. */
    BeanValues get(String bean, String... attributes);

    void set(String bean, String attribute, Object value);

    @Nullable
    Object invoke(Duration patience, String bean, String operation, Object... arguments);

    @Override
    void close();
}
