# Helm deletes whatever has a hook's name before it makes the hook. So this one destroys the claim, and needs no image for that.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  annotations: {helm.sh/hook: pre-delete}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Mi}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ran
  annotations: {helm.sh/hook: post-delete}
