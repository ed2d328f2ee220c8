# From the repository's root: docker build --file deploy/Dockerfile --tag IMAGE .
# scripts/release replaces the first stage with a binary that it has built, by --build-context build=DIRECTORY.
FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN binary=$(deploy/build-static) && install -D "$binary" /image/apiserver-log-exporter && cp LICENSE /image/

# Time zones are compiled in, so the binary needs no other file.
FROM scratch
COPY --from=build /image/ /
# The manifests raise this to root, which owns the pod logs. `replay` and `report` do not need it.
USER 65534:65534
EXPOSE 12643
ENTRYPOINT ["/apiserver-log-exporter"]
