apiVersion: groq.io/v1alpha1
kind: UpsertTransformer
metadata:
  name: trace
spec:
  operations:
  - target: {kind: Deployment, name: "web.*"}
    path: $podSpec.containers[*].args
    values: [--trace]
