# Metrics of every JVM on each node. See docs/containers.md.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: tidemark}
spec:
  selector: {matchLabels: {app: tidemark}}
  template:
    metadata:
      labels: {app: tidemark}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9731"}
    spec:
      hostPID: true
      containers:
        - name: tidemark
          image: tidemark
          args: [serve, --host, 0.0.0.0]
          ports: [{name: metrics, containerPort: 9731}]
          resources: {requests: {cpu: 50m, memory: 128Mi}, limits: {memory: 256Mi}}
          securityContext:
            # Only root gets the capabilities that are added.
            runAsUser: 0
            readOnlyRootFilesystem: true
            # The first two read a JVM of another uid, and the rest attach to it.
            capabilities: {drop: [ALL], add: [SYS_PTRACE, DAC_OVERRIDE, CHOWN, FOWNER, KILL]}
