package wire

import (
	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

// The names of the MachinePlanInputs that describe the stack's state.
const (
	LastPlanKey  = "lastPlan"
	StoredVMsKey = "storedVms"
)

// MachinePlanInputs are what a program sends for a plan. Policies judge a cluster by them.
type MachinePlanInputs struct {
	Cluster spec.Cluster `json:"cluster"`
	// Slots are for Cluster.WithSlots. Scaled names the pools that an override resizes.
	Slots  map[string][]int `json:"slots,omitempty"`
	Scaled []string         `json:"scaled,omitempty"`
	// Identity is empty in the first preview.
	Identity string `json:"identity"`
	// FirstBoot has, by pool, a digest of what the program adds to the first-boot data.
	FirstBoot map[string]string `json:"firstBoot,omitempty"`
	// Charts is the JSON of a Charts. As a map it would lose its nulls.
	Charts   string   `json:"charts,omitempty"`
	Contents Contents `json:"contents,omitzero"`
	Pending  Pending  `json:"pending,omitzero"`
	// LastPlan is the JSON of the MachinePlanState in the stack's state, if there is one. The provider's Check takes it out.
	LastPlan string `json:"lastPlan,omitempty"`
	// StoredVMs is a JSON list of the names and BIOS UUIDs of the VMs in state. It is taken out with the last plan.
	StoredVMs string `json:"storedVms,omitempty"`
	// KeepHealthy and Recovery come from an override.
	KeepHealthy bool      `json:"keepHealthy,omitempty"`
	Recovery    *Recovery `json:"recovery,omitempty"`
	// Scope comes from one too.
	Scope planner.Scope `json:"scope,omitzero"`
}

// Charts are the settings of the Helm releases, which the provider's spec lacks.
type Charts struct {
	CNI    spec.CNI              `json:"cni"`
	Addons map[string]spec.Chart `json:"addons,omitempty"`
}

// Plan holds the charts' share too. As an output of its own, that would be unknown in each preview of a stack that lacks it.
type Plan struct {
	planner.Plan
	ChartPlan
	// Owner is the identity's, for the marks of new VMs.
	Owner string `json:"owner,omitempty"`
	// ByRepair says that the plan was made with the settings last applied.
	ByRepair bool `json:"byRepair,omitempty"`
	// Repairs are set only in a preview. An update has made them by the time that it has a plan.
	Repairs forecast.Repairs `json:"repairs,omitzero"`
}

// ChartPlan is what the Helm releases need beyond their settings.
type ChartPlan struct {
	PodNetwork *cni.Record `json:"podNetwork,omitempty"`
	// Reset has the fields of the charts that Helm is told to reset. Given no values, it would otherwise reuse the old ones.
	Reset []string `json:"reset,omitempty"`
	// Versions has, by VersionKey, the versions at which a recovery has found the charts that state no exact one.
	Versions map[string]string `json:"versions,omitempty"`
	InventoryPlan
}

// MachinePlanState is the plan, and where its VMs go. A preview that cannot plan leaves both out.
type MachinePlanState struct {
	Plan  Plan                    `json:"plan,omitzero"`
	Sites map[string]machine.Site `json:"sites,omitzero"`
}
