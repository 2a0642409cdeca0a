# The tracker from the start, with a state that outlives an OOM kill. See docs/containers.md.
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  # A debug container inherits these. It can look at the JVM only with both the same user and the same group.
  securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532}
  initContainers:
    - name: tidemark
      image: tidemark
      # On Alpine, copy libtidemark-musl.so to this name.
      command: [cp, /opt/tidemark/native/libtidemark.so, /tidemark/libtidemark.so]
      # With even one container that has no limit, the pod has none.
      resources: {limits: {memory: 64Mi}}
      volumeMounts: [{name: tidemark, mountPath: /tidemark}]
  containers:
    - name: app
      image: app
      env:
        - {name: JAVA_TOOL_OPTIONS, value: "-agentpath:/tidemark/libtidemark.so=state=/tidemark/app.state"}
      securityContext: {readOnlyRootFilesystem: true}
      resources: {limits: {memory: 2Gi}}
      volumeMounts: [{name: tidemark, mountPath: /tidemark}, {name: tmp, mountPath: /tmp}]
  volumes:
    - {name: tidemark, emptyDir: {sizeLimit: 64Mi}}
    - {name: tmp, emptyDir: {}}
