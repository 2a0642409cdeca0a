package dev.tidemark.subjects.libraries;

import static dev.tidemark.subjects.Subject.KIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.subjects.StreamSteps;
import dev.tidemark.subjects.Subject;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.Arrays;
import java.util.Collections;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/** A healthy Tomcat on loopback that serves compressed pages with sessions, and clients that load it. */
final class Server {
    private static final int CLIENTS = 16;

    private static int port;

    private Server() {}

    private static final class Page extends HttpServlet {
        private static final long serialVersionUID = 1;
        private static final byte[] BODY = StreamSteps.text(8 * KIB);

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            request.getSession().setAttribute("cart", new byte[4 * KIB]);
            response.setContentType("text/plain");
            response.getOutputStream().write(BODY);
        }
    }

    /** Reads one of 20,000 values in RocksDB, and writes every fourth time. */
    private static final class Stock extends HttpServlet {
        private static final long serialVersionUID = 1;

        private final transient RocksDB database;

        Stock(RocksDB database) {
            this.database = database;
        }

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            int item = ThreadLocalRandom.current().nextInt(80_000);
            byte[] key = Integer.toString(item / 4).getBytes(UTF_8);
            try {
                if (item % 4 == 0) {
                    database.put(key, Arrays.copyOfRange(Page.BODY, item % KIB, item % KIB + KIB));
                }
                response.setContentType("text/plain");
                response.getOutputStream().write(Page.BODY);
                response.getOutputStream()
                        .write(Optional.ofNullable(database.get(key)).orElse(key));
            } catch (RocksDBException failure) {
                throw new IOException(failure);
            }
        }
    }

    /** {@code tomcat FOLDER}, and with {@code rocksdb} also the page {@code /stock}. */
    static long start(Subject.Words words) throws LifecycleException, RocksDBException {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(words.text(0));
        tomcat.setSilent(true);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.getConnector().setProperty("compression", "on");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "page", new Page()).addMapping("/*");
        if (words.has("rocksdb")) {
            RocksDB.loadLibrary();
            Options options = new Options()
                    .setCreateIfMissing(true)
                    .setWriteBufferSize(2L * Subject.MIB)
                    .setTableFormatConfig(new BlockBasedTableConfig().setBlockCache(new LRUCache(Subject.MIB)));
            Subject.keep(options);
            Tomcat.addServlet(context, "stock", new Stock(RocksDB.open(options, words.text(0) + "/rocksdb")))
                    .addMapping("/stock");
        }
        tomcat.start();
        Subject.keep(tomcat);
        port = tomcat.getConnector().getLocalPort();
        return port;
    }

    /** Makes this many requests, and returns how many succeeded. */
    static long load(Subject.Words words) throws InterruptedException, ExecutionException {
        ExecutorService clients = Executors.newFixedThreadPool(CLIENTS);
        long succeeded = 0;
        for (Future<Boolean> reply :
                clients.invokeAll(Collections.<Callable<Boolean>>nCopies(words.number(0), Server::request))) {
            succeeded += reply.get() ? 1 : 0;
        }
        clients.shutdown();
        return succeeded;
    }

    private static boolean request() throws IOException {
        HttpURLConnection connection = (HttpURLConnection)
                URI.create("http://127.0.0.1:" + port + "/").toURL().openConnection(Proxy.NO_PROXY);
        connection.setRequestProperty("Accept-Encoding", "gzip");
        try (InputStream body = connection.getInputStream()) {
            byte[] buffer = new byte[8 * KIB];
            long size = 0;
            for (int count; (count = body.read(buffer)) >= 0; ) {
                size += count;
            }
            return size > 0 && connection.getResponseCode() == HttpURLConnection.HTTP_OK;
        }
    }
}
