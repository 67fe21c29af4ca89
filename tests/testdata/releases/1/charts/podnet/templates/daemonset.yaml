apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: podnet
  namespace: {{ .Release.Namespace }}
spec:
  selector:
    matchLabels: {app: podnet}
  template:
    metadata:
      labels: {app: podnet}
    spec:
      hostNetwork: true
      serviceAccountName: podnet
      priorityClassName: system-node-critical
      terminationGracePeriodSeconds: 2
      tolerations:
        - operator: Exists
      containers:
        - name: podnet
          image: lab.test/podnet:1
          imagePullPolicy: Never
          env:
            - name: POD_SUBNET
              value: {{ required "podSubnet must be the cluster's pod range" .Values.podSubnet | quote }}
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          securityContext:
            capabilities:
              add: [NET_ADMIN, NET_RAW]
          volumeMounts:
            - {name: cni, mountPath: /etc/cni/net.d}
      volumes:
        - name: cni
          hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}
