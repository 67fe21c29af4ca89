package watch

import (
	"time"

	"github.com/slipway/slipway/internal/plan/quorum"
)

// Source is something that a watcher reads.
type Source string

// The sources. The backend has the stack's state, and the store its backups. The requests are the autoscaler's.
const (
	Backend  Source = "backend"
	VCenter  Source = "vcenter"
	API      Source = "api"
	Etcd     Source = "etcd"
	Store    Source = "store"
	Requests Source = "requests"
)

// Sources lists them all.
var Sources = []Source{Backend, VCenter, API, Etcd, Store, Requests}

// StallTime is far longer than a turn of the loop takes, also when nothing answers. A Status that is older has a watcher that hangs.
const StallTime = 15 * time.Minute

// Status is one stack's, as of the last turn of its loop. Nothing in it is changed afterwards. A time that is not known is zero.
type Status struct {
	Stack string
	// Cluster is empty until the state has been read.
	Cluster string
	// LastTurn is when the loop last turned, or started. LastGoodLook is when vCenter and the API last both answered.
	LastTurn, LastGoodLook time.Time
	// Unreachable has the error of each source whose last read has failed.
	Unreachable map[Source]string
	// Machines counts them by pool and state.
	Machines map[string]map[State]int
	Holds    []Hold
	// Actions counts those that this process has ended.
	Actions map[Kind]map[Result]int
	// Running has when each action that this process runs began.
	Running map[Kind]time.Time
	// LastBackup is when the newest in the store was taken. It and BackupEvery are zero without backups.every.
	LastBackup  time.Time
	BackupEvery time.Duration
	// ControlPlaneExpiry is that of the certificate that expires first.
	ControlPlaneExpiry, KubeconfigExpiry, AuthorityExpiry time.Time
	RenewBefore                                           time.Duration
	// Etcd has each member's size, quota and health. It is nil if etcd does not answer.
	Etcd   quorum.Members
	Groups []Group
}

// Group is the machines of a pool with autoscale in one failure domain.
type Group struct {
	// Domain is empty if the pool has none.
	Pool, Domain           string
	Min, Max, Size, Target int
}
