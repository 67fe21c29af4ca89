apiVersion: v1
kind: Service
metadata: {name: webhook}
spec:
  ports: [{port: 443}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Mi}}
  storageClassName: ""
  volumeName: hooked
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: hooked}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Mi}
  claimRef: {namespace: {{ .Release.Namespace }}, name: data}
  nfs: {server: files.example.test, path: /data}
