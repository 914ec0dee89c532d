# Freshet alone, for a cluster that has the other servers. Push an image built from the Dockerfile,
# name it below, and first make the secret:
#   kubectl create secret generic freshet --from-literal=DB_PASSWORD=... --from-literal=ADMIN_TOKEN=...
apiVersion: v1
kind: ConfigMap
metadata:
  name: freshet
data:
  freshet.yaml: |
    name: shop
    database:
      url: jdbc:postgresql://postgres:5432/shop
      user: freshet
      password: ${DB_PASSWORD}
    kafka:
      bootstrap.servers: kafka:9092
    redis:
      uri: redis://redis:6379
    admin:
      listen: 0.0.0.0:7070
      token: ${ADMIN_TOKEN}
    caches:
      product:
        table: product
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: freshet
spec:
  # One cdc-consumer leads and the other stands by. The other roles share their work.
  replicas: 2
  selector:
    matchLabels: {app: freshet}
  template:
    metadata:
      labels: {app: freshet}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7070"
    spec:
      automountServiceAccountToken: false
      containers:
        - name: freshet
          image: freshet:0.1.0-SNAPSHOT
          envFrom:
            - secretRef: {name: freshet}
          ports:
            - {name: admin, containerPort: 7070}
          startupProbe:
            httpGet: {path: /livez, port: admin}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /livez, port: admin}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/freshet, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: freshet}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: freshet
spec:
  selector: {app: freshet}
  # The dashboard matters most when the pipeline has never become ready.
  publishNotReadyAddresses: true
  ports:
    - {name: admin, port: 7070, targetPort: admin}
