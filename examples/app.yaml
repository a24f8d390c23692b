apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
      - name: app
        args:
        - --port=80 # plain HTTP
      - name: proxy
