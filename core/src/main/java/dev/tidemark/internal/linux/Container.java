package dev.tidemark.internal.linux;

/** A process's cgroup, reconciled with the process. */
public record Container(Cgroup cgroup, Cgroup.Shares shares) {}
