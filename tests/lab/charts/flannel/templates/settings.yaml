{{- $backend := dict "Type" .Values.flannel.backend }}
{{- if eq .Values.flannel.backend "vxlan" }}
  {{- range $value, $setting := dict "backendPort" "Port" "vni" "VNI" "mtu" "MTU" "GBP" "GBP" "directRouting" "DirectRouting" }}
    {{- with get $.Values.flannel $value }}{{ $_ := set $backend $setting . }}{{ end }}
  {{- end }}
{{- end }}
{{- $network := dict "Backend" $backend }}
{{- with .Values.podCidr }}{{ $_ := set $network "Network" . }}{{ else }}{{ $_ := set $network "EnableIPv4" false }}{{ end }}
{{- with .Values.podCidrv6 }}{{ $_ := set (set $network "IPv6Network" .) "EnableIPv6" true }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-flannel-cfg
  namespace: {{ .Release.Namespace }}
  labels: {app: flannel, tier: node}
data:
  cni-conf.json: {{ toJson .Values.flannel.cniConf }}
  net-conf.json: {{ toPrettyJson $network | toJson }}
