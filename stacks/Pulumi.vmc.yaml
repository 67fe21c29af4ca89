# A starting point for VMware Cloud on AWS, with the API behind Network Load Balancers. Replace the names,
# addresses and IDs with your own, open the firewall as docs/aws.md says, then:
#
#   slipway validate stacks/Pulumi.vmc.yaml
#   pulumi config set --stack vmc --secret vsphere:password
#
# AWS credentials come from the usual chain. docs/reference.md describes every key.
config:
  vsphere:vsphereServer: vcenter.sddc.example.test
  vsphere:user: cloudadmin@vmc.local
  # The region of the SDDC and its connected VPC. It cannot change.
  aws:region: us-west-2
  # Makes the rules of docs/policies.md mandatory.
  policy:production: true
  slipway:cluster:
    # Starts every VM's name, and cannot change.
    name: vmc
    # Must be the version of the kubeadm in the template.
    kubernetesVersion: v1.36.8
    # `pulumi destroy` fails until an update has turned this off.
    deletionProtection: true
    # What VMware Cloud calls the parts of the inventory that workloads may use.
    placement:
      datacenter: SDDC-Datacenter
      cluster: Cluster-1
      resourcePool: Compute-ResourcePool
      datastore: WorkloadDatastore
      folder: Workloads
    image:
      template: ubuntu-2404-kube-v1.36.8
    # A routed segment. The balancers forward only to private addresses.
    network:
      name: kube-seg
      subnet: 10.20.0.0/24
      gateway: 10.20.0.1
      # These must resolve the names in internalZone.
      dns:
        - 10.20.0.2
      addresses:
        - 10.20.0.20-10.20.0.99
    endpoint:
      type: aws
      aws:
        # The connected VPC. It cannot change.
        vpc: vpc-0123456789abcdef0
        # The nodes use this balancer. Subnets can be added, one in each zone, but not removed.
        internal:
          subnets:
            - subnet-0123456789abcdef0
            - subnet-0123456789abcdef1
        # The kubeconfig and Slipway use this one, in public subnets.
        external:
          subnets:
            - subnet-0123456789abcdef2
            - subnet-0123456789abcdef3
          # Nothing is open by default. Include the address that Pulumi runs from.
          ingress:
            - description: Office and CI
              cidrs:
                - 203.0.113.0/24
          # Forwards HTTPS to an ingress controller's node port.
          listeners:
            - port: 443
              pool: ingress
              targetPort: 30443
              ingress:
                - description: Customers
                  cidrs:
                    - 198.51.100.0/24
        # Makes api.vmc.example.test and api-int.vmc.example.test. The names cannot change.
        dns:
          domain: vmc.example.test
          apiZone: Z0123456789PUBLIC
          internalZone: Z0123456789PRIVATE
        tags:
          team: platform
    # Lets service accounts assume roles in AWS, without long-lived keys.
    iam:
      # Slipway makes it, so the name must be free in all of AWS.
      bucket: example-test-vmc-oidc
      roles:
        # The role vmc-reports.
        reports:
          serviceAccounts:
            - reports/reader
          policy:
            # In quotes, or YAML reads a date.
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: s3:GetObject
                Resource: arn:aws:s3:::example-test-reports/*
    controlPlane:
      replicas: 3
      cpus: 4
      memory: 8Gi
    workerPools:
      general:
        replicas: 3
        cpus: 8
        memory: 32Gi
        disk: 100Gi
      ingress:
        replicas: 2
        labels:
          example.test/tier: ingress
