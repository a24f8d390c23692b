# The container KRM function. Run ./release first; the build context is its dist folder.
FROM scratch
ARG TARGETARCH
COPY kustomize-upsert-linux-${TARGETARCH} /kustomize-upsert
# kustomize and kpt pass --user nobody, and Docker looks that name up here.
COPY passwd /etc/passwd
USER 65534:65534
ENTRYPOINT ["/kustomize-upsert"]
