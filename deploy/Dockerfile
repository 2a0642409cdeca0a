# Not tested: see docs/containers.md. The context is the folder with the tarball.
FROM debian:12-slim
ADD tidemark-0.1.0-linux-x86_64.tar.gz /opt/
RUN ln -s tidemark-0.1.0 /opt/tidemark
ENTRYPOINT ["/opt/tidemark/bin/tidemark"]
