apiVersion: audit.k8s.io/v1
kind: Policy
omitStages:
- RequestReceived
rules:
- level: None
  nonResourceURLs:
  - /healthz*
  - /livez*
  - /readyz*
  - /version
  - /slipway/withdrawn/*
- level: None
  resources:
  - group: coordination.k8s.io
    resources:
    - leases
  verbs:
  - get
  - update
- level: Metadata
