apiVersion: v1
kind: ConfigMap
metadata: {name: greeting}
data: {text: {{ .Values.text | quote }}}
---
# Helm waits until the test gives this an address.
apiVersion: v1
kind: Service
metadata: {name: gate-{{ .Values.text }}}
spec:
  type: LoadBalancer
  ports: [{port: 80}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: {{ .Release.Name }}}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Mi}
  claimRef: {namespace: {{ .Release.Namespace }}, name: data}
  nfs: {server: files.example.test, path: /data}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Mi}}
  storageClassName: ""
  volumeName: {{ .Release.Name }}
