package dev.tidemark.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.base.Problem;
import java.io.IOError;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.jline.terminal.Attributes;
import org.jline.terminal.Size;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jline.utils.AttributedString;
import org.jline.utils.InfoCmp.Capability;
import org.jline.utils.NonBlockingReader;
import org.jline.utils.Signals;

/** The whole terminal, and one queue for keys and whatever else a screen waits for. However the command ends, the terminal is put back. */
public final class Display implements AutoCloseable {
    /** What a key means. The letters are delivered as characters. */
    public enum Keystroke {
        UP,
        DOWN,
        PAGE_UP,
        PAGE_DOWN,
        HOME,
        END,
        ENTER,
        QUIT,
        /** This is no key. It says that the screen has to be drawn again. */
        REDRAW;

        /** Where this key takes a position in a list. That may be past either end. */
        public int moved(int position, int page) {
            return switch (this) {
                case UP -> position - 1;
                case DOWN -> position + 1;
                case PAGE_UP -> position - page;
                case PAGE_DOWN -> position + page;
                case HOME -> 0;
                case END -> Integer.MAX_VALUE;
                case ENTER, QUIT, REDRAW -> position;
            };
        }
    }

    public interface Work {
        void run() throws InterruptedException;
    }

    private static final Map<String, Keystroke> SEQUENCES = Map.of(
            "A",
            Keystroke.UP,
            "B",
            Keystroke.DOWN,
            "5~",
            Keystroke.PAGE_UP,
            "6~",
            Keystroke.PAGE_DOWN,
            "H",
            Keystroke.HOME,
            "1~",
            Keystroke.HOME,
            "F",
            Keystroke.END,
            "4~",
            Keystroke.END);
    private static final int ESCAPE = 27;
    private static final int CTRL_C = 3;
    private static final int CTRL_D = 4;
    private static final int CTRL_L = 12;
    private static final int CTRL_BACKSLASH = 28;
    private static final int SEQUENCE_MILLIS = 100;

    private final Terminal terminal;
    private final Attributes original;
    private final org.jline.utils.Display screen;
    private final BlockingQueue<Object> events = new LinkedBlockingQueue<>();
    private final AtomicBoolean spoilt = new AtomicBoolean(true);
    private Size size = Size.of(80, 24);
    private boolean closed;

    private Display(Terminal terminal) {
        this.terminal = terminal;
        this.original = terminal.getAttributes();
        this.screen = new org.jline.utils.Display(terminal, true);
    }

    /** The result is empty unless both input and output are a terminal that can be drawn on. */
    public static Optional<Display> open() throws IOException {
        if (Style.detect().columns() == 0) {
            return Optional.empty();
        }
        Terminal terminal = TerminalBuilder.builder()
                .system(true)
                .systemOutput(TerminalBuilder.SystemOutput.SysOut)
                .encoding(UTF_8)
                .dumb(true)
                .build();
        if (terminal.getType().startsWith(Terminal.TYPE_DUMB)
                || terminal.getStringCapability(Capability.cursor_address) == null) {
            terminal.close();
            return Optional.empty();
        }
        Display display = new Display(terminal);
        display.start();
        return Optional.of(display);
    }

    private void start() {
        // A shutdown hook would race with JLine's own, which closes the terminal.
        Map.of("HUP", 129, "TERM", 143)
                .forEach((name, status) -> Signals.register(name, () -> {
                    try {
                        close();
                    } finally {
                        System.exit(status);
                    }
                }));
        take();
        // Under JLine these would end or stop the process on the spot.
        terminal.handle(Terminal.Signal.INT, signal -> post(Keystroke.QUIT));
        terminal.handle(Terminal.Signal.QUIT, signal -> post(Keystroke.QUIT));
        terminal.handle(Terminal.Signal.TSTP, signal -> {});
        terminal.handle(Terminal.Signal.WINCH, signal -> redraw());
        // Whoever stopped us has used the terminal since.
        terminal.handle(Terminal.Signal.CONT, signal -> {
            take();
            redraw();
        });
        work("keys", this::readKeys);
    }

    /** Runs the work on a thread of its own. If the work fails, {@link #next} throws its failure. */
    public Thread work(String name, Work work) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (InterruptedException | RuntimeException | Error failure) {
                        post(failure);
                    }
                },
                name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Ctrl-Z would leave the shell in our modes, and Ctrl-\ would print our threads, so they come as keys. */
    private synchronized void take() {
        if (!closed) {
            terminal.enterRawMode();
            Attributes raw = terminal.getAttributes();
            raw.setLocalFlag(Attributes.LocalFlag.ISIG, false);

            terminal.setAttributes(raw);
            terminal.puts(Capability.enter_ca_mode);
            terminal.puts(Capability.cursor_invisible);
        }
    }

    private void redraw() {
        spoilt.set(true);
        post(Keystroke.REDRAW);
    }

    private void readKeys() {
        try {
            // A read with no timeout holds a lock that JLine needs at exit.
            for (int key; (key = terminal.reader().read(Duration.ofMinutes(1).toMillis())) != NonBlockingReader.EOF; ) {
                switch (key) {
                    case NonBlockingReader.READ_EXPIRED -> {}
                    case 'q', 'Q', CTRL_C, CTRL_D, CTRL_BACKSLASH -> post(Keystroke.QUIT);
                    case '\r', '\n' -> post(Keystroke.ENTER);
                    case 'k' -> post(Keystroke.UP);
                    case 'j' -> post(Keystroke.DOWN);
                    case CTRL_L -> redraw();
                    case ESCAPE ->
                        Optional.ofNullable(SEQUENCES.get(sequence())).ifPresent(this::post);
                    default -> post((char) key);
                }
            }
        } catch (IOException | IOError hungUp) {
            // The terminal has gone, which ends the command just as the end of input does.
        }
        post(Keystroke.QUIT);
    }

    /** What follows {@code ESC [} or {@code ESC O}. */
    private String sequence() throws IOException {
        StringBuilder sequence = new StringBuilder();
        int next = terminal.reader().peek(SEQUENCE_MILLIS);
        if (next == '[' || next == 'O') {
            terminal.reader().read();
            do {
                next = terminal.reader().read(SEQUENCE_MILLIS);
                sequence.append((char) next);
            } while (next >= ' ' && next < '@');
        }
        return sequence.toString();
    }

    /** Any thread may post an event. */
    public void post(Object event) {
        events.add(event);
    }

    public Object next() throws InterruptedException {
        Object event = events.take();
        if (event instanceof Throwable failure) {
            throw failure instanceof Problem problem ? problem : new IllegalStateException(failure);
        }
        return event;
    }

    /** The size is asked for only when it may have changed. */
    public synchronized Size size() {
        if (!closed && spoilt.getAndSet(false)) {
            Size now = terminal.getSize();
            size = now.getColumns() > 0 && now.getRows() > 0 ? now : size;
            screen.resize(size);
            screen.clear();
        }
        return size;
    }

    public Style style() {
        Style detected = Style.detect();
        return new Style(detected.colour(), detected.unicode(), size().getColumns());
    }

    /** What does not fit is cut. The last column stays empty, since some terminals scroll when it is written to. */
    public synchronized void draw(List<String> lines) {
        if (!closed) {
            screen.update(
                    lines.stream()
                            .limit(size.getRows())
                            .map(line -> AttributedString.fromAnsi(line)
                                    .columnSubSequence(0, Math.max(1, size.getColumns() - 1)))
                            .collect(Collectors.toCollection(ArrayList::new)),
                    0);
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            terminal.puts(Capability.cursor_normal);
            terminal.puts(Capability.exit_ca_mode);
            terminal.flush();
            terminal.setAttributes(original);
        }
    }
}
