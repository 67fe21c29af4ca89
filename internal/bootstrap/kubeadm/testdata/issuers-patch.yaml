spec:
  containers:
  - args:
    - --service-account-issuer=https://kubernetes.default.svc.cluster.local
    - --service-account-issuer=https://old.example.test
    name: kube-apiserver
    resources: {}
