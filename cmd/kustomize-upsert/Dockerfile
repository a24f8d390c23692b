# The container KRM function. Run ./release first; the build context is its dist folder.
FROM scratch
ARG TARGETARCH
COPY kustomize-upsert-linux-${TARGETARCH} /kustomize-upsert
USER 65534:65534
ENTRYPOINT ["/kustomize-upsert"]
