// Command lab runs a simulated vCenter whose VMs are real Kubernetes nodes. See docs/lab.md.
package main
