package dev.tidemark.internal.linux;

/** A process's cgroup, and how its usage divides between the process and everything else. */
public record Container(Cgroup cgroup, Cgroup.Shares shares) {}
