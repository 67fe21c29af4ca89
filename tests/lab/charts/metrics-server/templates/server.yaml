{{- $labels := dict "app.kubernetes.io/name" "metrics-server" "app.kubernetes.io/instance" .Release.Name | toJson }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: metrics-server, namespace: {{ .Release.Namespace }}, labels: {{ $labels }}}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {{ $labels }}}
  template:
    metadata: {labels: {{ $labels }}}
    spec:
      serviceAccountName: metrics-server
      priorityClassName: system-cluster-critical
      tolerations: {{ toJson .Values.tolerations }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      containers:
        - name: metrics-server
          image: registry.k8s.io/metrics-server/metrics-server:v{{ .Chart.AppVersion }}
          args:
            - --secure-port=10250
            - --cert-dir=/tmp
            - --kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname
            - --kubelet-use-node-status-port
            - --metric-resolution=15s
            {{- range .Values.args }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: https, containerPort: 10250}
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /livez}
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            initialDelaySeconds: 20
          resources:
            requests: {cpu: 100m, memory: 200Mi}
          securityContext:
            runAsUser: 1000
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: metrics-server, namespace: {{ .Release.Namespace }}, labels: {{ $labels }}}
spec:
  selector: {{ $labels }}
  ports:
    - {name: https, port: 443, targetPort: https, appProtocol: https}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: metrics-server, namespace: {{ .Release.Namespace }}, port: 443}
  # This is about the certificate that metrics-server makes for itself. It does verify those of kubelets.
  insecureSkipTLSVerify: true
