package dev.tidemark.agent;

/** Runs a part of the agent until that first fails. From then on it is inert, and has said so once. */
final class Guard implements Runnable {
    private final String what;
    private final Runnable part;
    private volatile boolean failed;

    Guard(String what, Runnable part) {
        this.what = what;
        this.part = part;
    }

    @Override
    public void run() {
        try {
            if (!failed) {
                part.run();
            }
        } catch (RuntimeException | LinkageError | VirtualMachineError failure) {
            failed = true;
            System.err.println("tidemark: the agent's " + what + " are off (" + failure
                    + "); 'tidemark record PID' records this JVM from outside");
        }
    }
}
