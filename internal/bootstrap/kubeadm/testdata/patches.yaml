--- # /etc/slipway/patches/etcd+strategic.yaml
spec:
  containers:
  - args:
    - --quota-backend-bytes=8589934592
    name: etcd
    resources: {}
--- # /etc/slipway/patches/kube-apiserver+strategic.yaml
spec:
  containers:
  - args:
    - --service-account-jwks-uri=https://new.example.test/prod/openid/v1/jwks
    - --api-audiences=https://kubernetes.default.svc.cluster.local
    - --audit-log-path=/var/log/audit/api.log
    - --audit-policy-file=/etc/audit/policy.yaml
    - --service-account-issuer=https://kubernetes.default.svc.cluster.local
    - --service-account-issuer=https://old.example.test
    name: kube-apiserver
    resources: {}
--- # /etc/slipway/patches/kube-controller-manager+strategic.yaml
spec:
  containers:
  - args:
    - --profiling=false
    name: kube-controller-manager
    resources: {}
