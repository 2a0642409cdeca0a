# The context is the folder with the tarball. See docs/containers.md for what has been tried.
FROM debian:12-slim
# On arm64, build with --build-arg ARCH=aarch64.
ARG ARCH=x86_64
ADD tidemark-0.1.0-linux-$ARCH.tar.gz /opt/
RUN ln -s tidemark-0.1.0 /opt/tidemark
# A pod that must not run as root accepts only a user given by number.
USER 65532:65532
ENTRYPOINT ["/opt/tidemark/bin/tidemark"]
