# Three hosts of a cluster; docs/cluster.md explains it. It has not been run on Kubernetes.
#
# It needs an etcd, a bucket, the image of the Containerfile, and two secrets:
#
#     kubectl create secret generic worldd-keys --from-literal AWS_ACCESS_KEY_ID=… --from-literal AWS_SECRET_ACCESS_KEY=…
#     kubectl create secret tls worldd-tls --cert fullchain.pem --key privkey.pem
#
# Players are sent to one host, so each has a node's ports to itself, and NODE.play.example.org must lead to that node.
apiVersion: v1
kind: ConfigMap
metadata:
  name: worldd
data:
  worldd.toml: |
    [cluster]
    etcd = ["http://etcd:2379"]
    bucket = "s3://my-worlds/production"
    listen = "0.0.0.0:5567"

    [tls]
    certificate = "/tls/tls.crt"
    key = "/tls/tls.key"

    [web]
    hosts = ["play.example.org"]
    origins = ["https://play.example.org"]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worldd
spec:
  replicas: 3
  # A host keeps nothing, so a new pod is simply a new host. SIGTERM hands the old one's worlds over.
  strategy:
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
  selector:
    matchLabels: {app: worldd}
  template:
    metadata:
      labels: {app: worldd}
    spec:
      terminationGracePeriodSeconds: 60
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, fsGroup: 5566}
      containers:
        - name: worldd
          image: registry.example.org/worldd:0.1.0
          envFrom:
            - secretRef: {name: worldd-keys}
          env:
            - {name: WORLDD_CONFIG, value: /config/worldd.toml}
            - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: WORLDD_CLUSTER_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: WORLDD_CLUSTER_ADVERTISE, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: WORLDD_CLUSTER_PUBLIC_QUIC, value: "$(NODE).play.example.org:5566"}
            - {name: WORLDD_CLUSTER_PUBLIC_HTTP, value: "https://$(NODE).play.example.org:5566"}
          ports:
            - {name: http, containerPort: 5566, hostPort: 5566, protocol: TCP}
            - {name: quic, containerPort: 5566, hostPort: 5566, protocol: UDP}
            - {name: hosts, containerPort: 5567, protocol: UDP}
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: HTTPS}
            periodSeconds: 2
          # One that has lost etcd or the bucket joins again by itself, and stays alive meanwhile.
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTPS}
            initialDelaySeconds: 30
          resources:
            requests: {cpu: "4", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /config}
            - {name: tls, mountPath: /tls}
      volumes:
        - {name: data, emptyDir: {sizeLimit: 8Gi}}
        - {name: config, configMap: {name: worldd}}
        - {name: tls, secret: {secretName: worldd-tls}}
---
# The way in for browsers and the HTTP API, as play.example.org.
apiVersion: v1
kind: Service
metadata:
  name: worldd
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  selector: {app: worldd}
  ports:
    - {name: https, port: 443, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: worldd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: worldd}
