{{- /*
As with flannel's own chart, a node turns Ready once the init containers have run, no probe says whether flanneld
works, and a change to the ConfigMap restarts no pod.
*/}}
{{- $flannel := .Values.flannel }}
{{- $image := printf "%s:%s" $flannel.image.repository (default .Chart.AppVersion $flannel.image.tag) }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kube-flannel-ds
  namespace: {{ .Release.Namespace }}
  labels: {app: flannel, tier: node}
spec:
  selector:
    matchLabels: {app: flannel}
  template:
    metadata:
      labels: {app: flannel, tier: node}
    spec:
      hostNetwork: true
      serviceAccountName: flannel
      priorityClassName: system-node-critical
      tolerations: {{ toJson $flannel.tolerations }}
      nodeSelector: {{ toJson $flannel.nodeSelector }}
      initContainers:
        - name: install-cni-plugin
          image: {{ $flannel.flannel_cni.image.repository }}:{{ $flannel.flannel_cni.image.tag }}
          command: [cp]
          args: [-f, /flannel, /opt/cni/bin/flannel]
          volumeMounts:
            - {name: cni-plugin, mountPath: /opt/cni/bin}
        - name: install-cni
          image: {{ $image }}
          command: [cp]
          args: [-f, /etc/kube-flannel/cni-conf.json, /etc/cni/net.d/10-flannel.conflist]
          volumeMounts:
            - {name: cni, mountPath: /etc/cni/net.d}
            - {name: flannel-cfg, mountPath: /etc/kube-flannel/}
      containers:
        - name: kube-flannel
          image: {{ $image }}
          command: {{ prepend $flannel.args "/opt/bin/flanneld" | toJson }}
          resources: {{ toJson $flannel.resources }}
          securityContext:
            privileged: false
            capabilities: {add: [NET_ADMIN, NET_RAW]}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: EVENT_QUEUE_DEPTH, value: "5000"}
            - {name: CONT_WHEN_CACHE_NOT_READY, value: "false"}
          volumeMounts:
            - {name: run, mountPath: /run/flannel}
            - {name: flannel-cfg, mountPath: /etc/kube-flannel/}
            - {name: xtables-lock, mountPath: /run/xtables.lock}
      volumes:
        - {name: run, hostPath: {path: /run/flannel}}
        - {name: cni-plugin, hostPath: {path: {{ toJson $flannel.cniBinDir }}}}
        - {name: cni, hostPath: {path: {{ toJson $flannel.cniConfDir }}}}
        - {name: flannel-cfg, configMap: {name: kube-flannel-cfg}}
        - {name: xtables-lock, hostPath: {path: /run/xtables.lock, type: FileOrCreate}}
