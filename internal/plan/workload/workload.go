// Package workload describes the pods of one controller, as the gates between nodes need to see them.
package workload

import "time"

// The kinds whose number of replicas is known. Any other is an operator's own.
const (
	Deployment  = "Deployment"
	ReplicaSet  = "ReplicaSet"
	StatefulSet = "StatefulSet"
)

// Ref names a controller. One that was deleted and made again has another UID.
type Ref struct {
	Kind string `json:"kind"`
	// CustomKind says that the kind is not Kubernetes' own Deployment, ReplicaSet or StatefulSet, whatever it is called.
	CustomKind bool   `json:"customKind,omitempty"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
}

func (r Ref) String() string { return "the " + r.Kind + " " + r.Namespace + "/" + r.Name }

// Stateful tells whether its replicas may hold data, and so must go down one at a time.
func (r Ref) Stateful() bool { return r.CustomKind || r.Kind == StatefulSet }

// Workload is a controller as it is now. One that is gone has no replicas and no pods.
type Workload struct {
	Ref
	// Replicas is how many pods it wants. For a custom kind it is how many it has.
	Replicas int
	// Available is how many have been Ready for its minReadySeconds, and are not stopping.
	Available int
	// Pods leaves out those that have ended.
	Pods []Pod
}

// Pod is one of a workload's.
type Pod struct {
	Name string
	UID  string
	// Node is empty until it is scheduled.
	Node string
	// Ready is false once it is stopping.
	Ready bool
	// Since is when its readiness last changed, or else when it was created.
	Since time.Time
	// Unschedulable says that the scheduler has found no node for it.
	Unschedulable bool
	// NoNodeMatches adds that it is not for lack of room: no uncordoned Node has the labels that it and its volumes ask for.
	NoNodeMatches bool
	// Problem says why it is not Ready.
	Problem string
}
