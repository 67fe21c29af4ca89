package survivor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/clients/channel"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// CopyDirectory is where a survivor keeps etcd's member directory as it was, under the time of each recovery.
const CopyDirectory = "/var/lib/etcd/before-recovery"

// Plan is what a recovery will do.
type Plan struct {
	Survivor string `json:"survivor"`
	// Rebuilt says that an earlier run has rebuilt etcd, and that what follows is left to do.
	Rebuilt bool `json:"rebuilt"`
	// Logs are those of the members that run, the newest first.
	Logs []Log `json:"logs"`
	// SetAside names the VMs that are powered off and kept, and Gone the members that have no VM.
	SetAside []string `json:"setAside"`
	Gone     []string `json:"gone"`

	// seen are the control planes that the plan was made from, and log is the survivor's.
	seen []machine.VM
	log  raftLog
}

// Log says where a member's Raft log ends.
type Log struct {
	Name  string `json:"name"`
	Term  uint64 `json:"term"`
	Index uint64 `json:"index"`
	// Unfit says why etcd cannot be rebuilt from it.
	Unfit string `json:"unfit,omitempty"`
}

// controlPlane is a VM, with its log if it runs, or else with why that could not be read.
type controlPlane struct {
	machine.VM
	log *raftLog
	err error
}

func (c controlPlane) isIn(members quorum.Members) bool {
	_, found := members.Find(c.Name.String(), c.Status.Address)
	return found
}

// decide never leaves a VM out that could hold newer data or be part of another quorum, unless the user has given it up.
func decide(all []controlPlane, givenUp []string) (Plan, error) {
	read := slices.DeleteFunc(slices.Clone(all), func(c controlPlane) bool { return c.log == nil })
	slices.SortStableFunc(read, func(a, b controlPlane) int { return b.log.compare(*a.log) })
	// A machine that never became a member is the next update's to deal with.
	all = slices.DeleteFunc(slices.Clone(all), func(c controlPlane) bool {
		return !c.HasJoined() && !slices.ContainsFunc(read, func(other controlPlane) bool { return c.isIn(other.log.members) })
	})
	if err := checkAccountedFor(all, givenUp); err != nil {
		return Plan{}, err
	}

	plan := Plan{SetAside: []string{}, Gone: []string{}}
	var survivor controlPlane
	var reasons []string
	for _, c := range read {
		log := Log{Name: c.Name.String(), Term: c.log.term, Index: c.log.index, Unfit: whyUnfit(c, read)}
		plan.Logs = append(plan.Logs, log)
		if log.Unfit != "" {
			reasons = append(reasons, log.Name+" "+log.Unfit)
		} else if survivor.log == nil {
			survivor = c
		}
	}
	if survivor.log == nil {
		reasons = slices.Insert(reasons, 0, "no control plane runs that etcd could be rebuilt from")
		return Plan{}, fmt.Errorf("%s; power one on, or run `slipway restore` with a backup", strings.Join(reasons, "; "))
	}
	plan.Survivor, plan.log = survivor.Name.String(), *survivor.log
	plan.Rebuilt = survivor.Status.Survivor && len(survivor.log.members) == 1
	if !plan.Rebuilt {
		if err := checkMinority(read, read[0].log.voters()); err != nil {
			return Plan{}, err
		}
	}
	for _, c := range all {
		if c.Name != survivor.Name {
			plan.SetAside = append(plan.SetAside, c.Name.String())
		}
	}
	for _, member := range read[0].log.members {
		if !slices.ContainsFunc(all, func(c controlPlane) bool { return c.isIn(quorum.Members{member}) }) {
			plan.Gone = append(plan.Gone, member.String())
		}
	}
	slices.Sort(plan.Gone)
	return plan, nil
}

func checkAccountedFor(all []controlPlane, givenUp []string) error {
	var problems []error
	for _, c := range all {
		name := c.Name.String()
		const giveUp = "`--set-aside %[1]s`, which keeps its disk"
		switch named := slices.Contains(givenUp, name); {
		case c.Disconnected:
			problems = append(problems, fmt.Errorf("vCenter has lost touch with %s, which may still run; reconnect its host, "+
				"or if that is surely off, remove the host or the VM from the inventory and never start the VM again", name))
		case c.PoweredOn && named:
			problems = append(problems, fmt.Errorf("%s runs, and --set-aside is for a VM that is lost; power it off, or leave its name out", name))
		case c.PoweredOn && errors.Is(c.err, channel.ErrNoChannel):
			problems = append(problems, fmt.Errorf("%s has no maintenance channel; to recover from it, do not restart it, run "+
				"`slipway backup FILE`, power the control plane VMs off, and run `slipway restore FILE --set-aside %s`", name, names(all)))
		case c.PoweredOn && c.log == nil:
			problems = append(problems, fmt.Errorf("the data of %[1]s may be the newest, and cannot be read (%[2]w); "+
				"mend that and try again, or if it is lost for good, power it off and add "+giveUp, name, c.err))
		case !c.PoweredOn && !named && !c.Status.Fenced:
			problems = append(problems, fmt.Errorf("%[1]s is powered off; power it on, since it may bring the quorum back or hold newer data, "+
				"or if it is lost for good, add "+giveUp, name))
		}
	}
	return errors.Join(problems...)
}

func whyUnfit(c controlPlane, read []controlPlane) string {
	switch {
	case slices.ContainsFunc(read, func(other controlPlane) bool { return other.log.callsCorrupt(c.log.member) }):
		return "has data that etcd found to be corrupt"
	case !c.log.isVoter(c.log.member):
		return "is no voting member"
	case !c.HasJoined():
		return "has not finished joining"
	}
	return ""
}

// checkMinority refuses while the members that run would be a quorum. They then have another problem, which loses nothing to mend.
func checkMinority(read []controlPlane, voters quorum.Members) error {
	running := slices.DeleteFunc(slices.Clone(read), func(c controlPlane) bool { return !c.isIn(voters) })
	if len(running) <= len(voters)/2 {
		return nil
	}
	return fmt.Errorf("%d of etcd's %d voting members run with sound data (%s), which is enough for a quorum, so nothing is rebuilt; "+
		"check that they reach each other at port 2380, and see `slipway status` and `slipway logs NODE etcd`",
		len(running), len(voters), names(running))
}

func names(list []controlPlane) string {
	var all []string
	for _, c := range list {
		all = append(all, c.Name.String())
	}
	return strings.Join(all, ",")
}

// Text is the plan for a person to approve.
func (p Plan) Text() string {
	if p.Rebuilt {
		return fmt.Sprintf("etcd has been rebuilt from %s. What is left is to replace the lost control planes.\n", p.Survivor)
	}
	lines := []string{"etcd has no quorum. It will be rebuilt from " + p.Survivor + ".", ""}
	for _, log := range p.Logs {
		line := fmt.Sprintf("  The log of %s ends at term %d, index %d.", log.Name, log.Term, log.Index)
		if log.Unfit != "" {
			line += " It " + log.Unfit + "."
		}
		lines = append(lines, line)
	}
	for _, name := range p.SetAside {
		lines = append(lines, "  "+name+" is powered off and set aside: it keeps its disk, and loses its network adapters.")
	}
	for _, name := range p.Gone {
		lines = append(lines, "  vCenter shows no VM for "+name+". If it still exists, it must be off, and must never start again.")
	}
	lines = append(lines, "",
		"Every write that reached "+p.Survivor+" is kept. One that reached only the others is lost.",
		"Its data as it is now stays in "+CopyDirectory+" on that machine.",
		"Then an update, with a plan of its own, replaces the lost control planes.")
	return strings.Join(lines, "\n") + "\n"
}
