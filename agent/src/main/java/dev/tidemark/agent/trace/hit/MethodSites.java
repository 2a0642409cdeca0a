package dev.tidemark.agent.trace.hit;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The instrumented methods, by number. Methods of one name share a number, whatever their loader. */
public final class MethodSites {
    private static final int MAX_SITES = 500_000;
    private static final Map<String, MethodSite> BY_NAME = new HashMap<>();

    private static volatile MethodSite[] sites = new MethodSite[256];

    private MethodSites() {}

    public static MethodSite get(int number) {
        return sites[number];
    }

    /** Returns the method's site, which is made if it is new. The result is null once there are too many. */
    public static synchronized @Nullable MethodSite of(
            String type, String method, String descriptor, boolean isStatic) {
        String key = (isStatic ? "static " : "") + type + "." + method + descriptor;
        MethodSite site = BY_NAME.get(key);
        if (site == null && BY_NAME.size() < MAX_SITES) {
            site = new MethodSite(BY_NAME.size(), type, method, descriptor, isStatic);
            MethodSite[] all = site.number < sites.length ? sites : Arrays.copyOf(sites, 2 * sites.length);
            all[site.number] = site;
            sites = all;
            BY_NAME.put(key, site);
        }
        return site;
    }

    public static synchronized List<MethodSite> all() {
        return List.copyOf(BY_NAME.values());
    }
}
